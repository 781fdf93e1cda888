import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { findTools } from './find.ts'

const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'warrant-test-')))
afterAll(() => fs.rmSync(root, { recursive: true }))

async function find(files, { platform = 'linux', env = {}, npmrc = '' } = {}) {
  const folder = fs.mkdtempSync(`${root}/`)
  const home = `${folder}/home`
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(`${home}/${name}`), { recursive: true })
    fs.writeFileSync(`${home}/${name}`, text)
  }
  if (npmrc) fs.symlinkSync(npmrc, `${home}/.npmrc`)
  const places = { settings: `${folder}/settings`, temporary: folder, granted: [`${home}/code/app`], bundled: [] }
  const found = await findTools({ ...places, env, home, platform, systemFolders: [], untrusted: [`${home}/code/app`] })
  const caches = found.pieces.filter(({ isUsers, start }) => isUsers && start.startsWith(home))
  return { ...found, home, caches: caches.map(({ start }) => path.relative(home, start)) }
}

test.each([
  [
    '.npmrc',
    '\ufeffregistry=https://me:DECOY@npm.test/ ; DECOY\r\n//npm.test/:_authToken=DECOY\r\n_auth = DECOY\r\n@a:registry=https://npm.test/DECOY0123456789abcdef/a/\r\nkey="\r\n  DECOY\r\n',
    'registry=https://npm.test/\n@a:registry=https://npm.test/hidden/a/\n',
  ],
  [
    '.yarnrc',
    'registry "https://npm.test/@a/b"\n"//npm.test/:_authToken" DECOY\n',
    'registry "https://npm.test/@a/b"\n',
  ],
  [
    '.yarnrc.yml',
    'npmScopes: { a: { npmRegistryServer: "https://npm.test", npmAuthToken: DECOY } }',
    'npmScopes:\n  a:\n    npmRegistryServer: https://npm.test\n',
  ],
  [
    '.config/pip/pip.conf',
    '[global]\nindex-url = https://me:DE/CO@Y@pypi.test/simple\nextra-index-url =\n  https://DECOY@b.test/?key=DECOY\nproxy = DECOY\n',
    '[global]\nindex-url = https://pypi.test/simple\nextra-index-url =\n  https://b.test/\n',
  ],
  [
    '.config/go/env',
    'GOPROXY=https://a.test,https://me:DECOY@b.test,direct\nGOAUTH=DECOY\n',
    'GOPROXY=https://a.test,https://b.test,direct\n',
  ],
  [
    '.cargo/config.toml',
    '[registries.a]\nindex = "sparse+https://a.test/"\ntoken = "DECOY"\n[env]\nAPI_KEY = { value = "DECOY" }',
    '[registries.a]\nindex = "sparse+https://a.test/"\n',
  ],
  [
    'code/mise.toml',
    '[tools]\n"npm:jwt" = ["1"]\n[env]\nA = "b"\nGITHUB_TOKEN = "DECOY"\n_.file = "DECOY"',
    '[tools]\n"npm:jwt" = [ "1" ]\n\n[env]\nA = "b"\n',
  ],
  [
    '.m2/settings.xml',
    '<settings a="b"><servers><server><password>DECOY</password></server></servers><!-- <offline>DECOY</offline> --><profiles><profile><properties><a>DECOY</a></properties></profile></profiles></settings>',
    '<settings><profiles><profile></profile></profiles></settings>\n',
  ],
  [
    '.gradle/gradle.properties',
    'repoPassword=DECOY\norg.gradle.jvmargs=-Dhttp.proxyPassword=DECOY\norg.gradle.parallel=true',
    'org.gradle.parallel=true\n',
  ],
  ['.bunfig.toml', 'not toml DECOY', undefined],
])('commands see ~/%s without its credentials', async (name, text, shown) => {
  const { copies, home } = await find({ [name]: text })
  expect(copies.find(({ file }) => file === `${home}/${name}`)?.text).toBe(shown)
})

test('a cache is found where the settings or the system put it, but never in a grant or as the home folder', async () => {
  const { caches } = await find({
    ...{ '.npmrc': 'store-dir=~/store\ncache=~/code/app/npm', 'store/a': '', 'code/app/npm/_cacache/a': '' },
    ...{ '.m2/settings.xml': '<localRepository>${user.home}/jars</localRepository>', 'jars/a': '' },
    '.config/uv/uv.toml': 'cache-dir = "~"',
  })
  expect(caches).toEqual(['store', 'jars'])
  const onMac = await find({ 'Library/pnpm/store/a': '', 'Library/Caches/pip/a': '' }, { platform: 'darwin' })
  expect(onMac.caches).toEqual(['Library/pnpm/store', 'Library/Caches/pip'])
})

test("a JVM gets the sandbox's proxy, and the user's options without their credentials", async () => {
  const own = '-Xmx1g -Dhttps.proxyHost=DECOY -Drepo.password="DE COY"'
  const { tools } = await find({}, { env: { JAVA_TOOL_OPTIONS: own, MAVEN_OPTS: own, GRADLE_OPTS: own } })
  const places = { cwd: '/', temporary: '/tmp', proxyPort: 8, at: (name) => `/${name}`, copyOf: () => undefined }
  const variables = Object.assign({}, ...tools.map((tool) => tool.variables?.(places)))
  expect(variables.JAVA_TOOL_OPTIONS).toMatch(/^-Xmx1g .*-Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=8$/)
  expect(JSON.stringify(variables)).not.toContain('COY')
})

test('settings that an agent can write name no cache and no certificate for commands to read', async () => {
  const text = 'store-dir=~/private\ncafile=~/private/key\n'
  const shownBy = async (name) => {
    const { caches, reads, home } = await find({ 'private/key': '', [name]: text }, { npmrc: name })
    return [...caches, ...reads.map((file) => path.relative(home, file))].filter((each) => each.startsWith('private'))
  }
  expect(await shownBy('own.npmrc')).toEqual(['private', 'private/key'])
  expect(await shownBy('code/app/npmrc')).toEqual([])
})
