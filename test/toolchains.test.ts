import { describe, expect, test } from 'vitest'
import { backend } from './backend.ts'
import { NEVER, onLinux, openCommands } from './commands.ts'

/** As on macOS, no folder can show in another's place. */
const cloning = { ...backend, open: async (options) => Object.assign(await backend.open(options), { overlay: null }) }

describe.runIf(onLinux)("the user's tools", () => {
  test.each([
    ['an overlay', backend],
    ['a clone', cloning],
  ])('what the user has cached serves through %s, and stays as it is', async (_way, used) => {
    const { files, grants, run, newThread } = openCommands({ backend: used })
    files.write('~/.cargo/registry/crate', 'cached\n')
    files.write('~/.cargo/credentials.toml', 'decoy\n')
    files.write('~/.cargo/config.toml', '[net]\noffline = true\n[registry]\ntoken = "decoy"\n')
    const seen = await run(': cargo; cd $CARGO_HOME; cat registry/crate c*.toml; echo planted > registry/crate')
    expect([seen, files.read('~/.cargo/registry/crate')]).toEqual(['cached\n[net]\noffline = true\n', 'cached\n'])
    grants[0].access = 'read'
    await run('echo by a reader > $CARGO_HOME/registry/crate')
    grants[0].access = 'write'
    expect(await newThread().run('cat $CARGO_HOME/registry/crate')).toBe('planted\n')
  })

  test('a private view reads what its thread has fetched, and changes none of it; rg is on the path', async () => {
    const { files, commands, run } = openCommands()
    files.write('~/go/pkg/mod/old', 'old\n')
    await run('echo new > $GOMODCACHE/new')
    const view = await commands.openView(files.project, [], NEVER)
    expect(await run('cd $GOMODCACHE; cat new old; rm new old', { view })).toBe('new\nold\n')
    expect(await run('cd $GOMODCACHE; rg -I --sort path . .')).toBe('new\nold\n')
  })

  test('git reads the objects that a repository borrows, but none that a command has added to the list', async () => {
    const { files, run } = openCommands()
    files.sh('git clone -q --bare --no-local . ~/lender.git; git init -q --bare ~/private.git; rm -r .git/objects/??')
    files.write('.git/objects/info/alternates', '../../../../lender.git/objects\n')
    const plant = 'echo ~/private.git/objects >> .git/objects/info/alternates'
    expect(await run(`git show HEAD:README.md; ${plant}`)).toBe('A project.\n')
    expect(await openCommands({ files }).run('ls -d ~/*.git/objects')).toBe(`${files.at('~/lender.git/objects')}\n`)
  })
})
