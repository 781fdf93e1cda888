import { expect, test } from 'vitest'
import { outputLines, plainOutput } from './output.ts'

test.for([
  ['\x1b[31mred\x1b[0m\r\n10%\r50%\r100%\r\ndone\n', 'red\n100%\ndone'],
  ['a\nspinning\r\x1b[K', 'a'],
  ['one\x1b[2K\x1b[1Gtwo\x1b[?25h', 'two'],
  ['top\na 1%\nb 1%\n\x1b[2Aa 9%\nb 9%\n', 'top\na 9%\nb 9%'],
  ['wait |\b/\b-\bover', 'wait over'],
  ['\x1b]8;;http://x\x07<b>link</b>\x1b]8;;\x07 \x1b[', '<b>link</b> '],
])('what was redrawn keeps its last state, and no escape code shows: %j', ([output, shown]) => {
  expect(plainOutput(output)).toBe(shown)
})

test('every colour becomes one of the theme’s, and lasts over a redrawn line', () => {
  const output = '\x1b[1;32m1%\r9%\x1b[0m\x1b[37mwhite\x1b[90mgrey\x1b[38;5;196mred\x1b[38;2;0;0;90mnavy\x1b[30;43mWARN'
  expect(outputLines(output)[0].map(({ text, className }) => `${text}:${className}`)).toEqual([
    '9%:good ansi-bold',
    'white:',
    'grey:soft',
    'red:bad',
    'navy:accent',
    'WARN:warn tinted',
  ])
})
