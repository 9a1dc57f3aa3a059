- id: plugwire-gate
  name: Plugwire's gate on breaking changes
  description: Builds plugwirec once, which needs a C compiler and the headers of ICU, GMP and libyaml.
  language: python
  additional_dependencies: [./packaging/plugwirec]
  entry: plugwirec diff --against HEAD
  args: [.]
  pass_filenames: false
  # A change that only deletes files can break a protocol too.
  always_run: true
- id: plugwire-gate-system
  name: Plugwire's gate on breaking changes
  description: Uses the plugwirec on the PATH.
  language: system
  entry: plugwirec diff --against HEAD
  args: [.]
  pass_filenames: false
  always_run: true
