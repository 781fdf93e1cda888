import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { describe, expect, test } from 'vitest'
import { allow } from './app.ts'
import { onLinux, openCommands } from './commands.ts'
import { openSandbox, serve } from './sandbox.test.fixture.ts'

const works = (command) => spawnSync('bash', ['-c', command]).status === 0
const prepend = (files, ...folders) => (files.env.PATH = [...folders.map(files.at), files.env.PATH].join(':'))

/** The PATH of whoever runs the tests, with the toolchains that it has. */
function withOwnToolchains({ env }) {
  env.PATH += `:${process.env.PATH}`
  env.RUSTUP_HOME = process.env.RUSTUP_HOME ?? path.join(os.homedir(), '.rustup')
}

describe.runIf(onLinux)('real work in the sandbox', () => {
  test('npm installs through the proxy after one question, and another thread installs from the cache', async () => {
    const { files, thread, run, newThread } = await openSandbox()
    files.write('~/package/package.json', '{ "name": "tiny", "version": "1.0.0", "bin": "tiny.js" }')
    files.write('~/package/tiny.js', '#!/usr/bin/env node\nconsole.log("tiny ran")\n')
    files.sh('tar -C ~ -czf ~/tiny.tgz package')
    files.write('package.json', '{}')
    const registry = await serve(({ url }, response) => {
      if (url.endsWith('.tgz')) return response.end(fs.readFileSync(files.at('~/tiny.tgz')))
      const version = { name: 'tiny', version: '1.0.0', bin: 'tiny.js', dist: { tarball: `${registry.url}/tiny.tgz` } }
      return response.end(JSON.stringify({ 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } }))
    })
    files.write('.npmrc', `registry=${registry.url}\naudit=false\nfund=false\n`)
    const [first] = await Promise.all([run('npm install -s tiny'), thread.answer(allow())])
    const second = await run('npm ci -s --offline && node_modules/.bin/tiny', await newThread())
    expect([first.code, second.output, registry.requests]).toEqual([0, 'tiny ran\n', ['/tiny', '/tiny.tgz']])
  })

  test.runIf(works('/usr/bin/python3 -c "import pip, venv"'))(
    'pip installs into a venv that is on PATH inside the project (needs python3-pip)',
    async () => {
      const { files, finish } = openCommands({ allowsHosts: true })
      prepend(files, '.venv/bin')
      files.write('~/wheel/tiny.py', 'print("tiny ran")\n')
      files.write('~/wheel/tiny-1.dist-info/METADATA', 'Metadata-Version: 2.1\nName: tiny\nVersion: 1\n')
      files.write('~/wheel/tiny-1.dist-info/WHEEL', 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n')
      files.write('~/wheel/tiny-1.dist-info/RECORD', '')
      files.sh('cd ~/wheel && python3 -m zipfile -c ../tiny.zip *')
      const { url } = await serve((_request, response) => response.end(fs.readFileSync(files.at('~/tiny.zip'))))
      // Copying pip into the venv would take most of the time.
      const venv = '/usr/bin/python3 -m venv --without-pip --system-site-packages .venv'
      const install = `python -m pip install -q --disable-pip-version-check --no-index ${url}/tiny-1-py3-none-any.whl`
      const result = await finish(`${venv} && ${install} && python -m tiny && touch $PIP_CACHE_DIR`)
      expect(result).toMatchObject({ code: 0, obstacle: null, output: 'tiny ran\n' })
      expect(fs.globSync(files.at('.venv/lib/*/site-packages/tiny.py'))).toHaveLength(1)
    },
  )

  test('make runs a test that binds a port and Unix sockets, and opens a terminal of its own', async () => {
    const { files, finish } = openCommands()
    files.write('Makefile', 'test:\n\t@python3 check.py\n')
    files.write(
      'check.py',
      `import multiprocessing, os, socket, tempfile
for family, address in [(socket.AF_INET, ('127.0.0.1', 0)), (socket.AF_UNIX, 'here.sock'), (socket.AF_UNIX, tempfile.mktemp())]:
    server = socket.create_server(address, family=family)
    socket.socket(family).connect(server.getsockname())
multiprocessing.Lock()
os.openpty()
print('passed')
`,
    )
    expect(await finish('make -j2')).toMatchObject({ code: 0, obstacle: null, output: 'passed\n' })
  })

  test.runIf(works('cargo --version && cc --version'))('cargo builds and runs a crate (needs cargo)', async () => {
    const { files, run } = openCommands()
    withOwnToolchains(files)
    expect(await run('cargo new -q tiny && cd tiny && cargo run -q')).toBe('Hello, world!\n')
  })

  test("each tool's cache is writable, kept for the project's other threads, and not shown to another project", async () => {
    const { files, run, newThread, openFolder } = await openSandbox()
    const each = (command) =>
      `for cache in $npm_config_cache $PIP_CACHE_DIR $UV_CACHE_DIR $CARGO_HOME $GOCACHE $GOMODCACHE; do ${command}; done`
    await run(each('mkdir -p $cache && echo $cache > $cache/kept'))
    const kept = (await run(each('cat $cache/kept'), await newThread())).output.trim().split('\n')
    expect(kept.filter(files.exists)).toHaveLength(6)
    files.sh('mkdir ~/other')
    expect((await run(`ls ${kept[0]}`, await openFolder(files.at('~/other')))).code).toBe(2)
  })

  test('toolchains laid out as by nvm, pyenv, rustup and pipx run, and the credentials beside them stay hidden', async () => {
    const decoys = ['.npmrc', '.nvm/versions/node/v24/etc/npmrc', '.cargo/credentials.toml', '.local/share/keyrings/a']
    const { files, run } = openCommands()
    const program = (name, needs) => {
      files.write(`~/${name}`, `#!/bin/sh\ncat ~/${needs}\n`, 0o755)
      files.write(`~/${needs}`, `${path.basename(name)}\n`)
    }
    program('.nvm/versions/node/v24/bin/by-nvm', '.nvm/versions/node/v24/lib/node_modules/part')
    program('.pyenv/shims/by-pyenv', '.pyenv/versions/3.13/lib/part')
    program('.cargo/bin/by-rustup', '.rustup/toolchains/stable/lib/part')
    program('.local/share/pipx/venvs/tool/bin/by-pipx', '.local/share/pipx/venvs/tool/lib/part')
    program('apps/v1/bin/by-links', 'apps/v1/lib/part')
    files.sh(
      'mkdir ~/.local/bin; ln -s v1 ~/apps/current; ln -s ~/.local/share/pipx/venvs/tool/bin/by-pipx ~/apps/current/bin/by-links ~/.local/bin',
    )
    for (const decoy of decoys) files.write(`~/${decoy}`, 'decoy\n')
    prepend(files, '~/.nvm/versions/node/v24/bin', '~/.pyenv/shims', '~/.cargo/bin', '~/.local/bin', '~')
    const programs = ['by-nvm', 'by-pyenv', 'by-rustup', 'by-pipx', 'by-links']
    const output = await run(`${programs.join('; ')}; cd; cat ${decoys.join(' ')} 2> /dev/null`)
    expect(output).toBe(`${programs.join('\n')}\n`)
  })
})
