import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { findToolchains } from './programs.ts'

/** An entry is a program's path, or `link -> target`. A target with `..` stays relative. The agent can write `home/project`. */
async function find(entries, variables) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'warrant-test-')))
  onTestFinished(() => fs.rmSync(root, { recursive: true }))
  const at = (name) => path.join(root, name)
  for (const [name, target] of entries.map((entry) => entry.split(' -> '))) {
    fs.mkdirSync(path.dirname(at(name)), { recursive: true })
    if (target) fs.symlinkSync(target.includes('..') ? target : at(target), at(name))
    else fs.writeFileSync(at(name), '', { mode: 0o755 })
  }
  const found = await findToolchains({
    env: Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, at(value)])),
    home: at('home'),
    systemFolders: [at('usr')],
    untrusted: [at('home/project')],
    more: [],
  })
  return found.map((file) => path.relative(root, file)).toSorted()
}

test("a link among the system's programs brings the toolchain that it leads to", async () => {
  const entries = ['usr/local/bin/tool -> srv/tool/bin/tool', 'srv/tool/bin/tool', 'srv/tool/lib/a', 'srv/tool/key']
  expect(await find(entries, { PATH: 'usr/local/bin' })).toEqual(['srv/tool/bin', 'srv/tool/lib'])
})

test('a link that passes through a folder which the agent can write brings nothing', async () => {
  const planted = ['home/project/cli -> home/private/bin/tool', 'home/private/bin/tool']
  expect(await find(['home/bin/cli -> home/project/cli', ...planted], { PATH: 'home/bin' })).toEqual(['home/bin'])
  const folder = ['home/tools -> home/project/tools', 'home/project/tools -> home/private', 'home/private/key']
  expect(await find(folder, { PATH: 'home/tools' })).toEqual([])
})

test('relative links are followed, as those of nvm and Homebrew are, also from beside the project', async () => {
  const node = 'home/.nvm/versions/node/v22'
  const nvm = [`${node}/bin/node`, `${node}/bin/npm -> ../lib/npm/cli.js`, `${node}/lib/npm/cli.js`]
  const current = 'home/.nvm/current -> ../.nvm/versions/node/v22'
  expect(await find([...nvm, current], { PATH: 'home/.nvm/current/bin' })).toEqual([
    'home/.nvm/current/bin',
    'home/.nvm/current/lib',
    `${node}/bin`,
    `${node}/lib`,
  ])
  const beside = ['home/bin/tool -> ../project-tools/bin/tool', 'home/project-tools/bin/tool', 'home/project/file']
  expect(await find(beside, { PATH: 'home/bin' })).toEqual(['home/bin', 'home/project-tools/bin'])
})

test('a link that leaves a folder of the agent by its parent brings nothing, since a link could take its place', async () => {
  const entries = ['home/bin/cli -> ../project/sub/../../tools/cli', 'home/project/sub/file', 'home/tools/cli']
  expect(await find(entries, { PATH: 'home/bin' })).toEqual(['home/bin'])
})

test('the home folder is never a toolchain, by any name, and a loop of links is passed over', async () => {
  expect(await find(['home/file', 'alias -> home'], { PATH: 'alias' })).toEqual([])
  expect(await find(['home/bin/a -> home/bin/b', 'home/bin/b -> home/bin/a'], { PATH: 'home/bin' })).toEqual([
    'home/bin',
  ])
})

test('a certificate file that the environment names is shown, without its folder', async () => {
  const found = await find(['home/certs/ca.pem', 'home/certs/key.pem'], { NODE_EXTRA_CA_CERTS: 'home/certs/ca.pem' })
  expect(found).toEqual(['home/certs/ca.pem'])
})
