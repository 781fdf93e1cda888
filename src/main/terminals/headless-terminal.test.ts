import headless from '@xterm/headless'
import { expect, test } from 'vitest'
import { openProject } from '../../../test/app.ts'
import { startInTerminal } from '../system/process.ts'
import { HeadlessTerminal } from './headless-terminal.ts'

const size = { cols: 40, rows: 6 }

/** What a window shows once it has been sent this. */
async function drawn(data, { cols, rows } = size) {
  const xterm = new headless.Terminal({ cols, rows, allowProposedApi: true })
  const answers = []
  xterm.onData((answer) => answers.push(answer))
  await new Promise((resolve) => xterm.write(data, resolve))
  const { active } = xterm.buffer
  const lines = Array.from({ length: rows }, (_, y) => active.getLine(active.baseY + y))
  return {
    text: lines.map((line) => line.translateToString(true)),
    colours: lines.map((line) => line.getCell(0).getFgColor()),
    cursor: [active.cursorX, active.cursorY],
    screen: active.type,
    modes: xterm.modes,
    answers,
  }
}

/** Returns once the headless terminal has drawn all of it, which it says by letting the program go on. */
function feed(headless, text, watched = true) {
  const answers = []
  return new Promise((resolve) => {
    headless.connect({ write: (answer) => answers.push(answer), pause() {}, resume: () => resolve(answers) })
    headless.write(text, watched)
  })
}

test('a picture taken at any point of a full-screen program’s output leads to the same screen', async () => {
  const output =
    '$ edit\r\n\x1b[?1049h\x1b[?2004h\x1b[?1h\x1b[Hone\r\n\x1b[31mtwo\r\nthree\x1b]0;title\x07\x1b[6;1Hstatus' +
    '\x1b[1;3r\x1b[3;1H\n\x1b[32mfour\x1b[m'
  const whole = await drawn(output)
  expect(whole.text).toEqual(['two', 'three', 'four', '', '', 'status'])
  for (let cut = 1; cut < output.length; cut++) {
    const headless = new HeadlessTerminal(size)
    await feed(headless, output.slice(0, cut))
    expect(await drawn(headless.picture().data + output.slice(cut)), `cut at ${cut}`).toEqual(whole)
  }
})

test('a query is answered only when no window is there to do it, and is in no later picture', async () => {
  const headless = new HeadlessTerminal(size)
  expect(await feed(headless, 'ab\x1b[6n', true)).toEqual([])
  expect(await feed(headless, 'c\x1b[6n', false)).toEqual(['\x1b[1;4R'])
  headless.write(' not yet drawn', true)
  expect(await drawn(headless.picture().data)).toMatchObject({
    text: ['abc not yet drawn', '', '', '', '', ''],
    answers: [],
  })
})

test('a shell’s screen and modes outlast far more output than is kept', async () => {
  const { call, thread, until, watchTerminal } = await openProject()
  const terminalId = await call('terminal/open', { threadId: thread.id, ...size })
  const first = await watchTerminal(terminalId)
  const program = String.raw`printf '\033[?1049h\033[?1h\033[HHeader\033[2;6r\033[6H'; seq 100000; printf 'the %s' end; read`
  await call('terminal/write', { terminalId, data: `${program}\r` })
  await until(() => first.state.endsWith('the end'))

  expect(await drawn((await watchTerminal(terminalId)).state)).toMatchObject({
    text: ['Header', '99997', '99998', '99999', '100000', 'the end'],
    screen: 'alternate',
    modes: { applicationCursorKeysMode: true },
  })
})

test('a flood that is being held back arrives whole when its program ends', async () => {
  const headless = new HeadlessTerminal(size)
  let output = ''
  const launch = { argv: ['/bin/sh', '-c', 'yes "" | head -n 30000; echo END'], cwd: '/', env: process.env, tty: true }
  const { tty, exited } = await startInTerminal(launch, size, (text) => {
    output += text
    headless.write(text, true)
  })
  headless.connect(tty)
  await exited
  expect(output.slice(-7)).toBe('\r\nEND\r\n')
})
