find_path(GMP_INCLUDE_DIR gmp.h REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)

target_sources(plugwire_compiler PRIVATE
  against.c command.c git.c pairs.c revision.c
  behaviour/conversation.c behaviour/meeting.c behaviour/offers.c behaviour/transcript.c
  behaviour/values.c
  logic/arrays.c logic/budget.c logic/evaluate.c logic/formula.c logic/items.c logic/language.c
  logic/numbers.c logic/objects.c logic/search.c logic/simplify.c logic/strings.c logic/values.c
  meaning/applications.c meaning/blame.c meaning/checks.c meaning/losses.c meaning/meaning.c
  meaning/places.c meaning/readable.c meaning/steps.c meaning/strays.c meaning/twins.c
  meaning/unevaluated.c
  report/github.c report/json.c report/markdown.c report/summary.c report/text.c
  report/wording.c
  rules/annotations.c rules/arity.c rules/behaviour.c rules/compare.c rules/exceptions.c
  rules/files.c rules/findings.c rules/flow.c rules/messages.c rules/operations.c
  rules/settings.c rules/versions.c)
target_include_directories(plugwire_compiler SYSTEM PRIVATE "${GMP_INCLUDE_DIR}")
target_link_libraries(plugwire_compiler PRIVATE "${GMP_LIBRARY}")
