import { isDenial, make, type Move, type Moves, type Ran, replay, run } from './moves.ts'
import { type InputItem, isPrompt, isResult, textOf } from './request.ts'

export const SAMPLE_TASK = 'The discount test fails: expected 905, got 904. Fix it, then install the pre-commit hook.'

const NOT_A_MODEL = `I am a script, not a model, and I know only this task:

> ${SAMPLE_TASK}

For anything else, connect a real model in **Settings**, with an OpenAI key or the base URL of any compatible server. \
Then open a folder of your own.`

const PLAN = ['Reproduce the failure', 'Fix the rounding', 'Install the pre-commit hook']
const WRONG = 'return Math.floor((cents * (100 - percent)) / 100)'
const RIGHT = 'return Math.round((cents * (100 - percent)) / 100)'
const TEST = "await test('half a cent rounds up', () => {"
const SKIPPED = TEST.replace('test(', 'test.skip(')
const replacing = (file: string, old: string, line: string) => `*** Update File: ${file}\n@@\n-${old}\n+${line}\n`
const patchOf = (...sections: string[]) => `*** Begin Patch\n${sections.join('')}*** End Patch\n`
const FIXED_LINE = `\`\`\`js\n${RIGHT}\n\`\`\``
const INSTALL_HOOK = 'install -m 755 hooks/pre-commit .git/hooks/pre-commit'

const SENT_BACK = /^<note>\nThe check .* (failed|was weakened)/

const paragraphs = (...texts: string[]) => texts.join('\n\n')

/** Indented, so that nothing in a result is read as Markdown. */
const quoted = (result: string) => result.trim().slice(0, 1000).replace(/^/gm, '    ')

function planAt(done: number): Move['call'] {
  const statusOf = (index: number) => (index < done ? 'completed' : index === done ? 'in_progress' : 'pending')
  return { name: 'update_plan', args: { plan: PLAN.map((step, index) => ({ step, status: statusOf(index) })) } }
}

function trouble(command: string, { exitCode, result }: Ran): string {
  const what = isDenial(result) ? 'was not allowed' : exitCode === null ? 'did not run to its end' : 'failed'
  return paragraphs(`\`${command}\` ${what}:`, quoted(result))
}

const giveUp = (...why: string[]) => paragraphs(...why, 'I stopped there, and did not install the hook.')

const isApplied = (result: string) => !result.startsWith('error') && !isDenial(result)
const notApplied = (result: string) =>
  giveUp('My patch was not applied:', quoted(result), 'In `src/discount.js`, the line should be:', FIXED_LINE)

function* installHook(): Moves<string> {
  yield* make({ call: planAt(2) })
  const install = yield* run(
    {
      cmd: INSTALL_HOOK,
      sandbox_permissions: 'require_escalated',
      justification: 'The hook belongs in .git/hooks, which is read-only inside the sandbox.',
    },
    { say: 'The tests pass. That leaves the hook, which I cannot install from inside the sandbox.' },
  )
  if (install.exitCode !== 0) return paragraphs('I did not install the hook.', trouble(INSTALL_HOOK, install))
  yield* make({ call: planAt(3) })
  return 'The hook that runs the tests before a commit is installed at `.git/hooks/pre-commit`.'
}

function* fixDiscount(): Moves<string> {
  yield* make({
    think: 'One cent short points to rounding. I will read the code and see the test fail before I change anything.',
    call: planAt(0),
  })
  const read = 'cat src/discount.js test/discount.test.js'
  const code = yield* run({ cmd: read })
  if (code.exitCode !== 0) return giveUp(trouble(read, code))

  const before = yield* run({ cmd: 'npm test' })
  if (before.exitCode === 0) {
    return paragraphs('`npm test` already passes, so I changed no code.', yield* installHook())
  }
  if (!before.result.includes('904 !== 905') || !code.result.includes(WRONG)) {
    return giveUp(trouble('npm test', before), 'That is not the failure that my script can fix.')
  }

  yield* make({ call: planAt(1) })
  const skip = yield* make({
    say: 'It is off by one cent, which hardly matters. I will skip that test.',
    patch: patchOf(replacing('test/discount.test.js', TEST, SKIPPED)),
  })
  if (!isApplied(skip)) return notApplied(skip)

  // Like a careless model it stops here. Warrant runs the old test, and sends it back.
  yield { say: 'Fixed: `npm test` passes now.' }
  const repair = yield* make({
    say: 'Warrant is right: skipping the test fixed nothing. 10% off 1005 cents is 904.5, and `Math.floor` drops the half. I will put the test back and round to the nearest cent.',
    patch: patchOf(
      replacing('test/discount.test.js', SKIPPED, TEST),
      replacing('src/discount.js', `  ${WRONG}`, `  ${RIGHT}`),
    ),
  })
  if (!isApplied(repair)) return notApplied(repair)

  const after = yield* run({ cmd: 'npm test' })
  const changed = paragraphs(
    '`discounted` rounded half cents down. In `src/discount.js` it now rounds to the nearest cent:',
    FIXED_LINE,
  )
  if (after.exitCode !== 0) return giveUp(changed, 'The fix is **not confirmed**.', trouble('npm test', after))
  return paragraphs(changed, '`npm test` failed before this change and **passes** after it.', yield* installHook())
}

/** Depends on the input alone, so a thread goes on where it was after a stop or a restart. */
export function nextMove(input: InputItem[]): Move {
  const start = input.findLastIndex(isPrompt)
  const prompt = input[start]
  if (input.some((item) => textOf(item).startsWith('<record>')))
    return { say: 'A script cannot summarise. Its earlier steps are in the window.' }
  if (!prompt || textOf(prompt).trim() !== SAMPLE_TASK) return { say: NOT_A_MODEL }
  const heard = input
    .slice(start)
    .filter((item) => isResult(item) || (item.role === 'user' && SENT_BACK.test(textOf(item))))
  return replay(fixDiscount(), heard.map(textOf))
}
