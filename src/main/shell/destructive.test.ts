import { expect, test } from 'vitest'
import { describeDestruction, findDestruction } from './destructive.ts'
import { readCommand } from './read.ts'

const where = { cwd: '/home/user/app', roots: ['/home/user/app', '/srv/data'], home: '/home/user' }
async function check(command) {
  const destruction = findDestruction(await readCommand(command), where)
  return destruction && describeDestruction(destruction)
}

const project = 'deletes /home/user/app and everything in it'
const contents = 'deletes everything in /home/user/app'
const history = 'the git history in /home/user/app/.git'

test.each([
  ['rm -rf .', project],
  ['rm ../app/ --recursive', project],
  ['rm -fR -- "$PWD"', project],
  ['rm -r "$(pwd)"', project],
  ['rm -r "$(git rev-parse --show-toplevel)"', project],
  ['rm -rf ~', project],
  ['rm -rf "${HOME:?}"/a*', project],
  ['rm -rf /', project],
  ['rm -rf /srv', 'deletes /srv/data'],
  ['rm -rf *', contents],
  ['rm -rf dist "$PWD"/*', contents],
  ['rm -rf .git', history],
  ['rm -rf .[!.]*', history],
  ['rm -rf {dist,.git}', history],
  ['rm -rf .git/*', history],
  ['rm -rf .git/objects', history],
  ['rm -rf lib/.git', '/home/user/app/lib/.git'],
  ['cd src && rm -rf ../*', contents],
  ['cd .. && rm -rf app', project],
  ['(cd dist && ls); rm -rf *', `This ${contents}`],
  ['cd dist | cat && rm -rf *', contents],
  ['cd dist && cd - && rm -rf *', contents],
  ['pushd dist && popd && rm -rf *', contents],
  ['cd dist; rm -rf *', `If the cd before it fails, this ${contents}`],
  [`sudo bash -c 'cd src && /bin/rm -rf ../.git'`, history],
  ['env -C .. rm -rf app', project],
  ['find . -delete', project],
  ['find -type f ! -name keep -delete', project],
  ['find . -mindepth 1 -exec rm -rf {} +', project],
  ['find . -name .git -prune -exec rm -rf {} +', history],
  ['mv .git /tmp/old', `moves away ${history}`],
  ['mv -t /tmp *', 'moves away everything in /home/user/app'],
  ['git reset --hard HEAD~1', 'discards all uncommitted changes'],
  ['git -c a=b -C /srv/data reset --hard', 'in /srv/data'],
  ['cd "$somewhere" && git reset --hard', 'discards'],
  ['git clean -fdx', 'untracked and ignored files'],
  ['git clean -f -e -n', 'untracked files'],
  ['git checkout -- .', 'discards'],
  ['git checkout HEAD /home/user/app', 'discards'],
  ['git checkout -f main', 'discards'],
  ['git switch --discard-changes main', 'discards'],
  ['git restore .', 'discards'],
  ['git restore -SW :/', 'discards'],
  ['git rm -rf .', 'discards'],
  ['git stash clear', 'every stash'],
  ['git worktree remove --force ../other', 'a worktree'],
])('%j warns of what would be lost', async (command, loss) => expect(await check(command)).toContain(loss))

test.each([
  'rm -rf node_modules dist',
  'rm -rf "$tmp" "$tmp"/* ""',
  'rm -rf dist/* *.log .cache .github ../app-old',
  `rm -rf '*' '$PWD' '~'`,
  'rm -f .git/index.lock',
  'rm -rf .git/rebase-merge node_modules/a/.git /tmp/clone/.git',
  'cd dist && rm -rf *',
  'cd dist || exit 1; rm -rf *',
  'set -eu\ncd dist\nrm -rf *',
  'cd "$(mktemp -d)" && rm -rf * .git',
  'env -C dist rm -rf .',
  'echo rm -rf .',
  `cat > clean.sh <<'E'\nrm -rf *\nE`,
  `find . -name '*.pyc' -delete`,
  'find . -type d -empty -delete',
  'find . -name __pycache__ -prune -exec rm -rf {} +',
  'find dist -delete',
  'mv dist/* .',
  'mv * packages/core',
  'git reset --soft HEAD~1',
  'git clean -fdn',
  'git clean --dry-run',
  'git checkout -b feature',
  'git checkout -- src/a.ts',
  'git restore --staged .',
  'git rm -rf --cached .',
  'git stash pop',
  'git -C /tmp/clone reset --hard',
  `git commit -m 'git reset --hard'`,
])('%j is ordinary work', async (command) => expect(await check(command)).toBeNull())
