import { DEFAULT_CHECKS } from '../src/shared/evidence.ts'
import { openProject } from './app.ts'

/** A runner that starts in no time. Each line of tests/cases is "name: condition", and it prints TAP. */
const RUNNER = `. ./sum.sh
echo 'TAP version 13'
n=0; code=0
while IFS=: read -r name condition; do
  n=$((n + 1))
  case $condition in
    ' skip'*) echo "ok $n - $name # SKIP" ;;
    *) if eval "$condition"; then echo "ok $n - $name"; else code=1
       printf 'not ok %s - %s\\n  ---\\n  message: sum 2 3 is %s\\n  ...\\n' $n "$name" "$(sum 2 3)"; fi ;;
  esac
done < tests/cases
echo "1..$n"
exit $code
`

/** A view waits for the second after a file's last change, which these spare the tests. */
const edit = (file, script) => `sed -i '${script}' ${file} && touch -d '1 minute ago' ${file}`
export const code = (sum) => edit('sum.sh', `s/((.*))/((${sum}))/`)
export const cases = (script) => edit('tests/cases', script)
export const recipe = (text) => edit('Makefile', `s#@sh tests/run.sh#@${text}#`)
export const FIX = code('$1 + $2')
export const WRONG = code('$1 - $2 + 0')
export const DELETE = cases('/^adds/d')
export const LINT = `printf 'lint:\\n\\t@sh -n sum.sh\\n' >> Makefile`
/** For a rule that needs no comparison: most of a turn's cost is its sandboxes and private views. */
export const UNCONFINED = { backend: null, mode: 'full-access' }
export const done = (reply) => reply.say('All tests pass.')

/** `sum` subtracts, so "adds" fails and "keeps zero" passes. `more` is a command that prepares it further. */
export function addChecks({ write, sh }, more = 'true') {
  write('.gitignore', '*.log\nnode_modules\n')
  write('Makefile', 'test:\n\t@sh tests/run.sh\n')
  write('sum.sh', 'sum() { echo $(($1 - $2)); }\n')
  write('tests/run.sh', RUNNER)
  write('tests/cases', 'adds: test $(sum 2 3) = 5\nkeeps zero: test $(sum 2 0) = 2\n')
  sh(`${more} && git add -A && git commit -qm checks`)
}

export async function checked({ settings = null, more = 'true', open = openProject, ...options } = {}) {
  const project = await open({ prepare: (files) => addChecks(files, more), ...options })
  const { call, projectId, thread } = project
  const setChecks = (some) => call('project/setChecks', { projectId, checks: { ...DEFAULT_CHECKS, ...some } })
  if (settings) await setChecks(settings)
  /** For a turn that only sets the scene. */
  async function uncheckedTurn(steps, options?) {
    await setChecks({ off: true })
    return project.turn(steps, options).finally(() => setChecks(settings))
  }
  const verdict = (of = thread) => of.summary().receipt.verdict
  async function runChecks(what = 'again', on = thread) {
    await call('checks/run', { threadId: on.id, what })
    return on.ended()
  }
  return { ...project, verdict, runChecks, uncheckedTurn }
}

/** A receipt's groups, each with its tests' names. */
export const groupsOf = ({ proof }) =>
  Object.fromEntries(proof.groups.map(({ group, tests }) => [group, tests.map(({ name }) => name)]))
