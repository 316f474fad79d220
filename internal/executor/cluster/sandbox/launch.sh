# Runs on the worker: checks its tools, completes the inputs, and starts the command.
# Arguments: a name for the tools; their paths; their sums; the folders to write in; the copies; the files in pieces; the links; the command.
# Each list has a path on each line.
set -f
IFS='
'
# Reading a compiler takes longer than most actions, so a worker notes the state in which it last passed.
note=${TMPDIR:-/tmp}/twincc-tools-$1
state=$(printf '%s;' $(stat -Lc '%d %i %s %z' $2 2>/dev/null))
passed=
{ read -r passed <"$note"; } 2>/dev/null
if [ "$state" = ';' ] || [ "$state" != "$passed" ]; then
  sums=$(cksum $2 2>/dev/null)
  if [ "$sums" != "$3" ]; then
    printf '%s\n' "$sums"
    exit 97
  fi
  { echo "$state" >"$note"; } 2>/dev/null
fi
# A worker may share input folders between actions, read-only or behind a link. Such a folder gives way to one of links to its entries.
# A pattern that matches nothing leaves a link to nowhere, which no compiler sees.
for folder in $4; do
  if [ -L "$folder" ] || [ ! -w "$folder" ]; then
    mv "$folder" "$folder.twincc" && mkdir "$folder" && shared=$(cd "$folder.twincc" && pwd -P) || exit
    (set +f; exec ln -s "$shared"/* "$shared"/.[!.]* "$shared"/..?* "$folder") || exit
  fi
done
copy() { while [ $# -gt 0 ]; do cp "$1" "$2" || exit; shift 2; done; }
join() { while [ $# -gt 0 ]; do (set +f; exec cat "$1"/*/* >"$2") || exit; shift 2; done; }
link() { while [ $# -gt 0 ]; do ln -s "$1" "$2" || exit; shift 2; done; }
copy $5
join $6
link $7
shift 7
exec "$@" </dev/null
