import { cpSync, readdirSync, readFileSync, statSync } from 'node:fs'
import path from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { keysInMemory } from '../src/main/config/keys.ts'
import { WarrantHome } from '../src/main/config/warrant-home.ts'
import { openPlan } from '../src/main/models/chatgpt/plan.ts'
import { createSignIn } from '../src/main/models/chatgpt/sign-in.ts'
import { endpointFor } from '../src/main/models/endpoint.ts'
import { listModels } from '../src/main/models/model-list.ts'
import { openModel } from '../src/main/models/open-model.ts'
import { startApp } from './app.ts'
import { startChatGpt } from './chatgpt-server.ts'
import { runHere } from './cli.ts'
import { call, result, temporaryFolder, user } from './conversation.ts'
import { scratch } from './scratch.ts'

const LIMIT = { code: 'subscription_sharing_usage_limit_exceeded', message: 'No.' }

async function serve(script?) {
  const service = await startChatGpt(script)
  onTestFinished(() => {
    service.close()
    expect([service.seen.faults, service.model.refusals, service.model.errors]).toEqual([[], [], []])
  })
  return service
}

function openHome(environment, home = temporaryFolder()) {
  const plan = openPlan(new WarrantHome({ WARRANT_HOME: home }), environment)
  const account = createSignIn(plan)
  onTestFinished(account.cancel)
  const begin = (id = account.status().accounts[0]?.id ?? null) => account.begin(id, 0, async () => {})
  async function signIn(id?) {
    await fetch(await begin(id))
    return account.wait(null)
  }
  const endpoint = (config = {}, flags = {}) =>
    endpointFor({ model_provider: 'chatgpt', ...config }, { environment, keys: keysInMemory(), plan }, null, flags)
  async function ask(changes = {}, config = {}) {
    const tools = [{ name: 'exec_command', description: '', parameters: {}, takesText: false }]
    const request = { instructions: 'Be brief.', tools, history: [user('Hello.')], cacheKey: 'k', images: home }
    const model = await openModel(endpoint({ model: 'gpt-6.2-sol', ...config }))
    return Array.fromAsync(model.stream({ ...request, ...changes }, new AbortController().signal))
  }
  return { home, plan, account, begin, signIn, endpoint, ask }
}

async function signedIn({ script, ...quirks } = {}) {
  const service = await serve(script)
  Object.assign(service.quirks, quirks)
  const opened = openHome(service.env)
  expect(await opened.signIn()).toMatchObject({ signedIn: true, problem: null })
  return { service, ...opened }
}

test('signing out revokes the token, and each account keeps its client id on the one host', async () => {
  const { service, account, signIn, plan } = await signedIn()
  const [ada] = account.status().accounts
  await account.noticed()
  expect(await account.signOut()).toMatchObject({ signedIn: false, accounts: [ada], problem: null })
  expect(service.seen.revoked).toEqual([service.seen.issued[1]])
  await expect(plan.token()).rejects.toThrow('You are not signed in')

  service.quirks.email = 'bo@example.com'
  expect((await signIn()).problem).toContain('not signed in as ada@example.com')
  expect(await signIn(null)).toMatchObject({
    signedIn: true,
    notice: false,
    accounts: [{ email: 'bo@example.com' }, ada],
  })
  service.quirks.email = ada.email
  expect((await signIn(ada.id)).accounts[0]).toEqual(ada)
  const { pages } = service.seen
  expect(pages.map(({ client_id }) => client_id)).toEqual([
    'dynamic_agent_client',
    ada.id,
    'dynamic_agent_client',
    ada.id,
  ])
  expect(new Set(pages.map((page) => page.ext_agent_host_id)).size).toBe(1)

  service.close()
  expect(await account.signOut()).toMatchObject({ signedIn: false, problem: expect.stringContaining('not revoked') })
})

test('a sign-in that fails names its cause, and leaves the last one as it was', async () => {
  const { service, signIn, plan } = await signedIn()
  const [token, usual] = [await plan.token(), { ...service.quirks, free: false, forged: false, scope: null }]
  for (const [quirks, cause] of [
    [{ callback: { error: 'access_denied' } }, 'cancelled or refused'],
    [{ callback: { error: 'server_error' } }, 'server_error'],
    [{ callback: { client_id: 'oaiapp_other' } }, 'another client id'],
    [{ free: true }, 'Plus or Pro'],
    [{ scope: 'openid email' }, 'not allowed to use your plan'],
    [{ forged: true }, 'signature'],
    [{ claims: { exp: 1 } }, 'ID token has expired'],
    [{ claims: { nonce: 'other' } }, '"nonce"'],
    [{ claims: { aud: 'other' } }, '"aud"'],
    [{ claims: { iss: 'https://other.invalid' } }, '"iss"'],
  ]) {
    Object.assign(service.quirks, usual, quirks)
    expect((await signIn()).problem).toContain(cause)
    expect(await plan.token()).toBe(token)
  }
})

test('a wrong state is named and ends nothing, and a cancelled sign-in cannot be finished', async () => {
  const service = await serve()
  const { account, begin } = openHome(service.env)
  const page = await begin()
  service.quirks.callback = { state: 'other' }
  expect(await (await fetch(page)).text()).toContain('"state" is wrong')
  expect(account.status()).toMatchObject({ page, problem: expect.stringContaining('"state" is wrong') })
  service.quirks.callback = {}
  account.cancel()
  await expect(fetch(page)).rejects.toThrow('fetch failed')
  expect(account.status()).toMatchObject({ signedIn: false, page: null, problem: 'The sign-in was cancelled.' })
})

test('all who share a home refresh once between them, and not before it is allowed', async () => {
  const { service, home, plan } = await signedIn({ lifetime: 0 })
  service.quirks.lifetime = 3600
  const plans = [plan, plan, openHome(service.env, home).plan, openHome(service.env, home).plan]
  expect(new Set(await Promise.all(plans.map((each) => each.token())))).toEqual(new Set([service.seen.issued[2]]))
  await plan.token()
  expect(service.seen.refreshes).toBe(1)
})

test('only a refresh that is refused for good drops the tokens', async () => {
  const { service, plan, account, ask } = await signedIn({ lifetime: 100, refreshAnswer: [503, {}] })
  expect(await plan.token()).toBe(service.seen.issued[0])
  service.access.clear()
  await expect(ask()).rejects.toMatchObject({ kind: 'transient', message: expect.stringContaining('HTTP 503') })
  Object.assign(service.quirks, { refreshAnswer: null, lifetime: 3600 })
  await ask()
  service.access.clear()
  await ask()
  service.quirks.rejectsAll = true
  await expect(ask()).rejects.toThrow(/has not been revoked.*It said: \[token\] is no good/)
  expect(account.status().signedIn).toBe(true)

  service.quirks.refreshAnswer = [401, { error: { code: 'refresh_token_expired' } }]
  await expect(ask()).rejects.toMatchObject({
    message: expect.stringContaining('has expired'),
    remedy: { at: 'signIn' },
  })
  expect(account.status()).toMatchObject({ signedIn: false, accounts: [{ email: 'ada@example.com' }] })
})

test("a plan's models, requests and refusals are as documented", async () => {
  let refusal
  const { service, endpoint, ask } = await signedIn({ script: (reply) => refusal?.(reply) })
  expect(await listModels(endpoint({ model: 'any' }).server)).toEqual(['gpt-6.2-sol', 'gpt-5.5'])
  expect((await (await openModel(endpoint())).window(new AbortController().signal)).tokens).toBe(123_000)

  service.quirks.unsupported = ['prompt_cache_key', 'web_search']
  const history = [user('Hello.'), call('foreign'), result('foreign')]
  await ask({ history, webSearch: true }, { model_reasoning_effort: 'max' })
  expect(service.model.requests).toMatchObject([{ tools: ['exec_command'], body: { reasoning: { effort: 'high' } } }])
  service.quirks.unsupported = ['instructions']
  await expect(ask()).rejects.toThrow('It is "instructions".')
  service.quirks.unsupported = []

  for (const [status, code, expected] of [
    [429, LIMIT.code, { kind: 'quota', remedy: { at: 'usage' } }],
    [503, 'subscription_sharing_usage_unavailable', { kind: 'transient' }],
    [503, 'subscription_sharing_user_unavailable', { kind: 'transient' }],
    [
      403,
      'subscription_sharing_user_not_eligible',
      { kind: 'refused', message: expect.stringContaining('Plus or Pro') },
    ],
    [403, 'subscription_sharing_route_not_supported', { kind: 'refused' }],
    [403, 'chatpass_v2_scope_not_authorized', { kind: 'refused', remedy: { at: 'signIn' } }],
  ])
    for (refusal of [(reply) => reply.httpError(status, { code, message: 'No.' }), (reply) => reply.fail({ code })])
      await expect(ask()).rejects.toMatchObject(expected)
  refusal = (reply) => (reply.say('Half.'), reply.http.end('data: [DONE]\n\n'))
  await expect(ask()).rejects.toThrow('before it was complete')
  refusal = (reply) => reply.http.writeHead(403).end('{"detail":"Not here."}')
  await expect(ask()).rejects.toThrow(/It said: Not here\.$/)
})

test('no setting, flag or variable sends the tokens elsewhere, and a copy on another machine works', async () => {
  const { service, home, plan, endpoint } = await signedIn()
  const elsewhere = 'http://127.0.0.1:9/v1'
  const config = { model: 'm', model_providers: { chatgpt: { base_url: elsewhere } } }
  for (const { server } of [endpoint(config), endpoint({ model: 'm' }, { baseUrl: elsewhere })])
    expect([server.plan, server.key]).toEqual([undefined, null])
  expect(() => endpoint({}, { api: 'chat' })).toThrow('only the Responses API')
  for (const environment of [{}, { WARRANT_CHATGPT_MOCK_PORT: '9' }])
    expect(openHome(environment, home).account.status().signedIn).toBe(false)
  expect(() => openHome({ WARRANT_CHATGPT_MOCK_PORT: '80@example.com' })).toThrow("must be a port's number")

  const remote = openHome(service.env)
  cpSync(path.join(home, 'chatgpt'), path.join(remote.home, 'chatgpt'), { recursive: true })
  expect(await remote.plan.token()).toBe(await plan.token())
  expect(await remote.plan.record.hostId()).not.toBe(await plan.record.hostId())
})

test('after warrant login the window works on the plan, pauses at its limit and goes on, and no token is kept in the clear', async () => {
  const service = await serve([
    (reply) => reply.exec('env; cat ~/.warrant/chatgpt/mock-*'),
    (reply) => reply.fail(LIMIT),
  ])
  const files = scratch()
  Object.assign(files.env, service.env)
  const loggingIn = runHere(files, ['login', '--no-browser'])
  await fetch(
    await vi.waitUntil(() => /http:\S+/.exec(vi.mocked(console.error).mock.calls.join())?.[0], { timeout: 20_000 }),
  )
  const login = await loggingIn
  expect(login).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/as ada@example.com.*gpt-6.2-sol.*settings\/usage/s),
  })

  const { app, call, openFolder, close } = await startApp(files)
  expect(app.state.setup).toMatchObject({ providers: [{ id: 'chatgpt', key: 'plan' }], chatGpt: { notice: false } })
  const thread = await openFolder(files.project, 'full-access')
  await call('thread/setSpendingLimit', { threadId: thread.id, dollars: 1 })
  await thread.send()
  expect(await thread.ended()).toMatchObject({
    ...{ status: 'paused', error: expect.stringContaining('chatgpt.com/settings/usage'), remedy: { at: 'usage' } },
    usage: { dollars: 0, unpriced: false },
  })
  await call('turn/continue', { threadId: thread.id })
  expect((await thread.ended()).status).toBe('completed')

  const stored = readdirSync(files.at('~/.warrant'), { recursive: true, encoding: 'utf8' })
    .map((name) => files.at(`~/.warrant/${name}`))
    .filter((file) => statSync(file).isFile())
  const record = stored.find((file) => file.includes('mock-'))
  expect(statSync(record).mode & 0o777).toBe(0o600)
  expect(service.model.requests.at(-1).text).toContain(readFileSync(record, 'utf8'))
  const all = JSON.stringify([
    login,
    app.state,
    service.model.requests,
    stored.map((file) => readFileSync(file, 'latin1')),
  ])
  expect(service.seen.issued.filter((token) => all.includes(token))).toEqual([])

  expect(await runHere(files, ['logout'])).toMatchObject({ code: 0, stdout: 'Signed out of ChatGPT.\n' })
  await expect(thread.send()).rejects.toThrow('warrant login')
  await close()
})
