"""The conformance runner. Its command line is public; these modules are not."""
