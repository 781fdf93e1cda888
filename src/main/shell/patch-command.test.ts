import { expect, test } from 'vitest'
import { readPatchCommand, refusePatcher } from './patch-command.ts'

const patch = '*** Begin Patch\n+$HOME `x`\n*** End Patch'

test.each([
  [`apply_patch <<'EOF'\n${patch}\nEOF\n`, '.', ''],
  [`applypatch<<EOF\n${patch}`, '.', ''],
  [`cd "a b" && apply_patch <<-"END"\n\t${patch}\n\tEND`, 'a b', ''],
  [`cd ~/a\ncat <<'EOF' | apply_patch\n${patch}\nEOF\nnpm test`, '~/a', 'npm test'],
  [`apply_patch <<'EOF' && make\n${patch}\nEOF\nls`, '.', 'make\nls'],
  [`apply_patch '${patch}' && make`, '.', 'make'],
  [`bash -lc 'apply_patch <<"EOF"\n${patch}\nEOF'`, '.', ''],
])('%j is a patch', (command, folder, rest) => {
  expect(readPatchCommand(command)).toEqual({ folder, patch, rest })
})

test.each([
  `cd "$DIR" && apply_patch <<'EOF'\n${patch}\nEOF`,
  `mkdir a && apply_patch <<'EOF'\n${patch}\nEOF`,
  `apply_patch <<EOF\n+\\$HOME\nEOF`,
  'apply_patch < fix.patch',
])('%j is refused', async (command) => {
  expect(readPatchCommand(command)).toBeNull()
  await expect(refusePatcher(command)).rejects.toThrow('nothing ran')
})

test.each(['rg apply_patch', `cat <<'EOF'\napply_patch <<X\nEOF`])('%j is an ordinary command', async (command) => {
  expect([readPatchCommand(command), await refusePatcher(command)]).toEqual([null, undefined])
})
