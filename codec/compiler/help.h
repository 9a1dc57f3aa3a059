/* What --help prints. A command takes exactly the options that its text and `shared_help` list. */
#ifndef PLUGWIREC_HELP_H
#define PLUGWIREC_HELP_H

static const char overview_help[] =
    "usage: plugwirec COMMAND SOURCE [OPTION...]\n"
    "\n"
    "commands:\n"
    "  generate   write a C codec\n"
    "  validate   check JSON values against the schemas\n"
    "  diff       prove a change compatible, or show a message that it breaks\n"
    "  samples    print valid and invalid test vectors, as JSON Lines\n"
    "  docs       print tables of the fields, as Markdown\n"
    "  bundle     print one self-contained schema, for other languages' generators\n"
    "\n"
    "`plugwirec COMMAND --help` lists the options of that command.\n"
    "\n"
    "example: plugwirec generate my-protocol -o codec --standalone\n";

static const char shared_help[] =
    "\n"
    "SOURCE is a protocol folder, a JSON Schema, or an OpenAPI, AsyncAPI or OpenRPC document,\n"
    "in JSON or YAML.\n"
    "\n"
    "reading schemas:\n"
    "  --draft DRAFT       the draft of files without \"$schema\": 4, 6, 7, 2019-09 or 2020-12\n"
    "  --ref-root URL=DIR  read references to URL from the folder DIR; repeatable\n"
    "  --assert-formats    check \"format\", which is otherwise only an annotation\n"
    "  --later-keywords    honour keywords of later drafts, such as \"const\" in draft 4\n"
    "\n"
    "Exit codes: 0 success, 1 invalid or breaking, 2 wrong usage or unreadable input, 3 no "
    "verdict.\n";

static const char generate_help[] =
    "usage: plugwirec generate SOURCE -o DIR [OPTION...]\n"
    "\n"
    "options:\n"
    "  -o DIR              write NAME.h and NAME.c into this folder\n"
    "  --prefix NAME       start file names and C names with NAME (default: from SOURCE)\n"
    "  --standalone        add the runtime's sources, so that the folder needs only libc\n"
    "  --only TYPE         keep only this type and the types inside it; repeatable\n"
    "  --tool              add a program that `plugwire test --role codec` can test\n"
    "  --fuzzer            add a libFuzzer target, with a dictionary and seeds\n"
    "  --depfile FILE      write a Make rule that lists every file that was read\n"
    "\n"
    "example: plugwirec generate my-protocol -o codec --standalone\n";

static const char validate_help[] =
    "usage: plugwirec validate SOURCE [OPTION...] FILE...\n"
    "\n"
    "A FILE holds one value, or JSON Lines if it is - or ends in .jsonl or .ndjson.\n"
    "\n"
    "options:\n"
    "  --type NAME         check each value as this message, type or definition\n"
    "  --from ROLE         accept only the messages of this sender: host or plugin\n"
    "  --format FORMAT     print errors as text (default) or json\n"
    "  --max-size BYTES    refuse a larger value (default: 16 MiB)\n"
    "  --max-depth N       refuse a value that is nested more deeply (default: 128)\n"
    "\n"
    "example: plugwirec validate my-protocol --from host messages.jsonl\n";

static const char diff_help[] =
    "usage: plugwirec diff OLD NEW [OPTION...]\n"
    "       plugwirec diff --against REF SOURCE... [OPTION...]\n"
    "\n"
    "OLD and NEW are each a SOURCE, or a folder of them.\n"
    "\n"
    "options:\n"
    "  --against REF       take the old version from the merge base of REF and HEAD\n"
    "  --upgrade ORDER     a protocol's upgrade order: any, host-first or plugin-first\n"
    "  --direction WAY     how to compare files: backward, forward or both (default)\n"
    "  --accept FILE       read accepted findings from FILE (default: plugwire-gate.json)\n"
    "  --update-accept     add every finding to that file, for you to give the reasons\n"
    "  --strict            assume that senders use everything that their schema allows\n"
    "  --ignore-formats    assume that receivers do not check \"format\"\n"
    "  --type NAME         compare only this message, type or definition\n"
    "  --format FORMAT     report as text (default), json, github or markdown\n"
    "  --budget STEPS      give up on a comparison after this many steps\n"
    "\n"
    "example: plugwirec diff --against origin/main my-protocol\n";

#define ONE_TYPE_OPTION                                                                            \
    "\noptions:\n  --type NAME         print only this message, type or definition\n\n"

static const char samples_help[] =
    "usage: plugwirec samples SOURCE [OPTION...]\n" ONE_TYPE_OPTION
    "example: plugwirec samples my-protocol > my-protocol/vectors.jsonl\n";

static const char docs_help[] = "usage: plugwirec docs SOURCE [OPTION...]\n" ONE_TYPE_OPTION
                                "example: plugwirec docs my-protocol --type save\n";

static const char bundle_help[] = "usage: plugwirec bundle SOURCE [OPTION...]\n" ONE_TYPE_OPTION
                                  "example: plugwirec bundle my-protocol > bundle.json\n";

#endif
