import { expect, test } from 'vitest'
import { foundNothing, readOfCommand } from './reads.ts'

test.for([
  ["sed -n '1,80p' src/a.ts", 'read', 'src/a.ts'],
  ['nl -ba "my file" | sed -n 3,9p', 'read', 'my file'],
  ["rg -n 'a|b > c' src 2>/dev/null | head", 'search', 'a|b > c'],
  ['rg -g *.ts price', 'search', null],
  ['rg --files && ls', 'list', null],
])('%s only looks', ([command, action, subject]) => {
  expect(readOfCommand(command)).toEqual({ action, subject })
})

test.for([
  'cat a > b',
  'cat a; rm a',
  'cat a\nrm a',
  'cat a & rm a',
  'cat a || rm a',
  'cat "$(rm a)"',
  'cat `rm a`',
  "cat 'a",
  'sed -i s/a/b/ a',
  'sed -n 1p -i a',
  "sed -n '1w b' a",
  "find . '-delete'",
  'rg --pre rm a',
  'tail -f log',
  'npm test | head',
  '',
])('%j stays in sight', (command) => {
  expect(readOfCommand(command)).toBeNull()
})

test.for([
  ['rg -n price src', 1, '', true],
  ['grep price gone.txt', 2, 'grep: gone.txt: No such file or directory', false],
  ['rg price && cat gone.txt', 1, 'cat: gone.txt: No such file or directory', false],
  ['npm test | grep passed', 1, '', false],
])('%s with exit code %i is told from a search without a match', ([command, exitCode, output, noMatch]) => {
  expect(foundNothing({ command, exitCode, output })).toBe(noMatch)
})
