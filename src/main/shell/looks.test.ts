import { expect, test } from 'vitest'
import { onlyLooks } from './looks.ts'
import { readCommand } from './read.ts'

test.each([
  'cd src && ls -l | head; git status 2>/dev/null',
  "grep 'a|b > c' file 2>&1",
  'find . -name "*.ts" | wc -l',
  'sed -n 1,5p file > /dev/null',
])('%j only looks', async (command) => expect(onlyLooks(await readCommand(command))).toBe(true))

test.each([
  'echo a >> file',
  'cat > file <<EOF\na\nEOF',
  '(ls; ls) &> file',
  'echo $(rm file)',
  'env CI=1 make',
  'find . -delete',
  'sed -i s/a/b/ file',
  'git commit',
])('%j may change something', async (command) => expect(onlyLooks(await readCommand(command))).toBe(false))
