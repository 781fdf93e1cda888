import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { openProject } from './app.ts'

/** A longer run: `WARRANT_SEEDS=1000 npx vitest run test/loss.property`. */
const SEEDS = Number(process.env['WARRANT_SEEDS'] ?? 2)
const FIRST = Number(process.env['WARRANT_FIRST_SEED'] ?? 1)

/** With a cap of 64 MB there is room for `large.bin` and `dev.sqlite`, but not for `data/vast`. */
const SET_UP = `
  c() { git add -A; git commit -qm "$1"; }
  printf '.env\\ndata\\n*.sqlite\\nlib\\n' > .gitignore; mkdir src notes data lib
  for name in src/a src/b run; do seq 9 > $name; done; chmod +x run; ln -s src/a link; c files
  git checkout -qb topic; echo topic > src/topic; c topic; git tag -a v1 -m v1; git checkout -q main
  echo more >> src/b; c more; echo stashed >> src/a; git stash -q
  echo staged >> src/a; git add src/a; echo unstaged >> src/a
  echo note > notes/one; echo KEY=1 > .env; chmod 600 .env; echo result > data/small
  for file in large.bin:11M dev.sqlite:2M data/vast:17M; do echo $file > \${file%:*}; truncate -s \${file#*:} \${file%:*}; done
  cd lib; git init -q; echo inner > file; c inner; git branch side; echo loose > loose`

const FILES = ['src/a', 'src/b', 'run', 'notes/one', '.env', 'data/small', 'large.bin', 'dev.sqlite', 'data/vast']
const file = fc.constantFrom(...FILES, 'lib/file', 'lib/loose', '.gitignore')
const folder = fc.constantFrom('src', 'notes', 'data', 'lib')
const onFile = ['rm $1', 'echo gone > $1', ': > $1', 'mv $1 moved', 'cp README.md $1', 'chmod 755 $1', 'ln -sf run $1']
const onFolder = ['rm -r $1', 'mv $1 elsewhere', 'rm -r $1; echo file > $1', 'find $1 -type f -delete']
const inGit = [
  ...['branch -D topic', 'tag -d v1', 'stash drop', 'stash clear', 'reset', 'reset --hard', 'reset --hard HEAD~'],
  ...['checkout -- .', 'checkout -f topic', 'clean -fd', 'clean -ffdx', 'branch -f topic main', 'rm -rf src'],
  ...['-C lib branch -D side', 'reflog expire --expire=now --all; git gc -q --prune=now'],
].map((verb) => `git ${verb}`)
const filled = (commands, names) =>
  fc.tuple(fc.constantFrom(...commands), names).map(([command, name]) => command.replaceAll('$1', name))
const command = fc.oneof(
  filled(onFile, file),
  filled(onFolder, folder),
  fc.constantFrom(...inGit),
  fc.constantFrom(
    'rm -rf ./*',
    'rm -rf lib/.git',
    'rm -rf .git/refs .git/logs',
    'rm -rf .git/objects',
    'rm .git/index',
  ),
)
const step = fc.record({
  command,
  /** In a script, nothing shows beforehand what it writes. */
  scripted: fc.boolean(),
  /** What the user saves just before. */
  edited: fc.option(fc.constantFrom('src/b', 'notes/one', '.env', 'dev.sqlite', 'lib/file', 'notes/new', 'mine')),
})

function stateOf({ sh }) {
  const listed = sh(`find . -name .git -prune -o -type l -printf '%p\\t%l\\n' -o -type f -printf '%p\\t' \\
    -perm -100 -printf 'x ' -exec sh -c 'cksum < "$0"' {} \\; -o -type f -exec sh -c 'cksum < "$0"' {} \\;`)
  return Object.fromEntries(listed.split('\n').map((line) => line.slice(2).split('\t')))
}

const gitStateOf = ({ sh }) =>
  sh(`for folder in . lib; do (cd $folder; git rev-list --objects --quiet --all --indexed-objects 2>&1
    git for-each-ref | grep -v -e -undone-; git symbolic-ref HEAD; git stash list --format=%H; git ls-files --stage) done`)

test.for(Array.from({ length: SEEDS }, (_, at) => FIRST + at))(
  'a destructive command is refused, or an undo restores every byte and keeps the user’s edits (seed %i)',
  async (seed) => {
    const [steps] = await fc.sample(fc.noBias(fc.array(step, { minLength: 2, maxLength: 5 })), { seed, numRuns: 1 })
    const { files, turn, call } = await openProject({
      config: 'storage_limit_mb = 64',
      host: { attended: false },
      prepare: ({ sh }) => sh(`set -e\n${SET_UP}`),
    })
    const [expected, inGitBefore] = [stateOf(files), gitStateOf(files)]

    /** Unless the turn has changed that file: the two changes might then conflict. */
    function save(name, content) {
      const isBlocked = name.includes('/') && stateOf(files)[name.split('/')[0]]
      if (isBlocked || stateOf(files)[name] !== expected[name]) return
      files.write(name, content)
      expected[name] = stateOf(files)[name]
    }
    const ended = await turn(
      steps.map(({ command, scripted, edited }, at) => (reply) => {
        if (edited) save(edited, `saved ${at}\n`)
        if (scripted) save(`script-${at}`, command)
        reply.exec(scripted ? `sh script-${at}` : command, { yield_time_ms: 60_000 })
      }),
    )

    const story = [steps, ended.outputs, ended.receipt?.notes].map((part) => JSON.stringify(part)).join('\n')
    if (ended.undo === 'ready') {
      const undo = { action: 'undo', turnId: ended.id }
      const { uncertain, git, kept } = await call('undo/preview', { ...undo, picked: [] })
      // Which changes are certain depends on how long a command took. The user's are in neither list.
      const picked = [...uncertain, ...git.map(({ change }) => change.id)]
      expect((await call('undo/preview', { ...undo, picked })).conflicts, story).toEqual([])
      await call('undo/apply', { ...undo, picked })
      // A failed `mv` leaves a copy. One too large to keep is named and left, since no redo could bring it back.
      for (const { path } of kept) if (!(path in expected)) files.sh(`rm -f ${path}`)
    }
    expect(stateOf(files), story).toEqual(expected)
    expect(gitStateOf(files), story).toBe(inGitBefore)
    // Of a file's permissions, only a change of the right to run it is recorded.
    if (!story.includes('chmod 755 .env')) expect(files.sh('stat -c %a .env'), story).toBe('600\n')
  },
)
