# Prints the events of `go test -json` as `go test` would have, a package at a time.
# `style` is json, verbose, packages, or local for a command that names no package.

function field(name,    start) {
  if (!(start = index($0, "\"" name "\":\""))) return ""
  rest = substr($0, start + length(name) + 4)
  gsub(/\\\\/, "\001", rest)
  gsub(/\\"/, "\002", rest)
  return substr(rest, 1, index(rest, "\"") - 1)
}

function decode(text,    parts, count, i) {
  gsub(/\\n/, "\n", text); gsub(/\\t/, "\t", text); gsub(/\\r/, "\r", text); gsub(/\002/, "\"", text)
  gsub(/\\u003c/, "<", text); gsub(/\\u003e/, ">", text); gsub(/\\u0026/, "\\&", text); gsub(/\\u001b/, "\033", text)
  count = split(text, parts, "\001")
  for (i = 1; i <= count; i++) printf "%s%s", (i > 1 ? "\\" : ""), parts[i]
}

function keep(key, text) { lines[key, ++count[key]] = text }

function release(key, indent, shown,    i) {
  for (i = 1; i <= count[key]; i++) {
    if (shown) decode(indent lines[key, i])
    delete lines[key, i]
  }
  delete count[key]
}

function finish(package, failed,    i, key, name, indent, shown) {
  release(package SUBSEP "printed", "", failed || style != "packages")
  for (i = 1; i <= tests[package]; i++) {
    key = order[package, i]
    name = substr(key, length(package) + 7)
    indent = ""
    while (sub(/^[^\/]*\//, "", name)) indent = indent "    "
    shown = failed && !(key in fine)
    if (shown && key in heading) decode(indent heading[key])
    release(key, indent, shown)
    delete order[package, i]; delete heading[key]; delete fine[key]
  }
  delete tests[package]
  release(package SUBSEP "last", "", 1)
  fflush()
}

style == "json" || !/^\{/ { print; fflush(); next }

{
  action = field("Action"); package = field("Package"); test = field("Test"); text = field("Output")
  key = package SUBSEP "test" SUBSEP test
}

action == "build-output" { decode(text); next }
action == "output" && style == "verbose" { decode(text); if (test == "") fflush(); next }
action == "run" { order[package, ++tests[package]] = key; next }
action ~ /^(pass|skip)$/ && test != "" { if (!(key in heading)) fine[key] = 1; next }
action ~ /^(pass|skip|fail)$/ && test == "" { finish(package, action == "fail"); next }
action != "output" { next }

test == "" {
  if (style == "packages" && text ~ /^(PASS\\n|coverage: )/) next
  keep(package SUBSEP (text ~ /^(ok  |FAIL|PASS\\n|\?   |exit status |coverage: |\\t)/ ? "last" : "printed"), text)
  next
}
text ~ /^ *--- FAIL: / { sub(/^ */, "", text); heading[key] = text; next }
text ~ /^(=== [A-Z]+ | *--- (PASS|SKIP): )/ { next }
# What t.Log wrote is indented, and shown only for a test that failed. A panic follows its test's heading.
{ keep(text ~ /^    / || key in heading ? key : package SUBSEP "printed", text) }

END { for (package in tests) left[package]; for (package in left) finish(package, 1) }
