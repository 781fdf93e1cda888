import { expect, test } from 'vitest'
import { scratch } from '../../../test/scratch.ts'
import { editConfig, readConfig } from './config-file.ts'
import { settingFrom } from './layers.ts'
import { WarrantHome } from './warrant-home.ts'

test('a typed setting is TOML, or else text', () => {
  expect(['a.b=[1]', 'a="x=y"', 'a=gpt-5.5', 'a."b.c"=false', 'a'].map(settingFrom)).toEqual([
    { a: { b: [1] } },
    { a: 'x=y' },
    { a: 'gpt-5.5' },
    { a: { 'b.c': false } },
    null,
  ])
})

test('Codex’s file holds without its servers, under a profile and the command line, until an edit carries it over', async () => {
  const files = scratch()
  const toml = `profile = "p"\nmodel = "a"\nmodel_reasoning_effort = "ultra"\nweb_search = "indexed"
    mcp_servers.x.command = "x"\nprofiles.p.model = "b"\nprofiles.bad.sandbox_mode = "none"`
  files.write('~/.codex/config.toml', toml)
  files.write('~/.codex/q.config.toml', 'model = "c"\neditor = "c"')
  const read = (layers?) => readConfig(new WarrantHome(files.env, layers))
  expect(read()).toMatchObject({ model: 'b', model_reasoning_effort: 'max', web_search: 'cached' })
  expect(read({ profile: 'q', settings: { editor: 'd' } })).toMatchObject({ model: 'c', editor: 'd' })
  expect(() => read({ profile: 'bad' })).toThrow('line 7: profiles.bad.sandbox_mode')
  expect(() => read({ profile: 'r' })).toThrow('There is no profile "r". There are: p, bad, q.')

  for (const model of ['e', 'f']) await editConfig(new WarrantHome(files.env), (config) => ({ ...config, model }))
  expect([read().model, read().mcp_servers, files.read('~/.codex/config.toml')]).toEqual(['f', undefined, toml])
  expect(files.read('~/.warrant/config.toml')).toMatch(
    /model = "a"[^]*"ultra"[^]*"indexed"[^]*profiles.p]\nmodel = "f"/,
  )
})
