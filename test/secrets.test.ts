import fs from 'node:fs'
import path from 'node:path'
import { expect, test } from 'vitest'
import { openProject, startApp } from './app.ts'
import { addChecks, UNCONFINED, WRONG } from './checked.ts'
import { addServers, odd } from './mcp.test.fixture.ts'
import { openParallel } from './parallel.ts'
import { page, startSite } from './web-site.ts'

const KEY = 'dummy-value-4242-abcdefgh'
const PASSWORD = 'two words #$1'
const ENV = `PORT=3000\nPAY_KEY=${KEY}\nDB_PASSWORD='${PASSWORD}'\n`

const open = (more = (_files) => {}, { opener = openProject, ...options } = {}) =>
  opener({
    ...options,
    prepare(files) {
      files.write('.gitignore', '.env\n.env.local\n')
      files.sh('git add . && git commit -qm ignore')
      files.write('.env', ENV, 0o600)
      more(files)
    },
  })

const tool = (name, args) => (reply) => reply.call(name, args)
const placeholderIn = (text, name) => new RegExp(`hidden_${name}_[a-f\\d]{8}`).exec(text)?.[0]
/** A step that is written with the placeholders that the model has seen. */
const knowing = (step) => (reply, request) => {
  const seen = JSON.stringify(request.body)
  return step(reply, placeholderIn(seen, 'PAY_KEY'), placeholderIn(seen, 'DB_PASSWORD'))
}

/** Looks in every request, and in every byte under Warrant's home but for the snapshots. */
function expectKeptBack({ files, model }, ...values) {
  const kept = fs
    .readdirSync(files.env.WARRANT_HOME, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !/\/(snapshots|worktrees|attachments)\b/.test(entry.parentPath))
    .map((entry) => [entry.name, fs.readFileSync(path.join(entry.parentPath, entry.name), 'utf8')])
  const places = [...kept, ...model.requests.map(({ body }, at) => [`request ${at}`, JSON.stringify(body)])]
  const leaks = places.flatMap(([place, text]) =>
    values.filter((value) => text.includes(value)).map((value) => [place, value]),
  )
  expect(leaks).toEqual([])
}

test('commands get the values, and nothing that is sent, stored or exported holds one', async () => {
  const project = await open((files) => {
    files.write('AGENTS.md', `The key is ${KEY}.`)
    files.write('long.txt', `${'x'.repeat(1990)}${KEY}\n`)
    files.write('apps/web/prod.env', Buffer.from('\ufeffWEB_TOKEN=dummy-web-1\r\n', 'utf16le'))
    files.write('big.env', `${'# Padding.\n'.repeat(200_000)}\0\xff\nBIG_KEY=dummy-big-1\n`)
    files.write('shop-4f2a.json', JSON.stringify({ a: `-----BEGIN PRIVATE KEY-----\n${'Dummy1'.repeat(8)}\n-----END` }))
    files.sh('git remote add origin https://me:dummy-git-1@example.invalid/a.git')
  })
  const { turn, thread, call } = project
  const { outputs, requests } = await turn(
    [
      '. ./.env; echo "${#PAY_KEY} on $PORT"; grep --color=always 4242 .env; git remote -v; cat shop-*; head -c 44 apps/*/*; grep -a KEY big.env; seq 9000; cat .env',
      tool('read_file', { path: 'apps/web/prod.env' }),
      tool('read_file', { path: 'long.txt' }),
      knowing((reply, key) => reply.call('search', { pattern: key })),
      (reply) => reply.patch('*** Update File: .env\n@@\n-PAY_KEY=wrong\n+PAY_KEY='),
      knowing(async (reply, _key, password) => {
        await call('draft/save', { key: `draft:${thread.id}`, text: KEY })
        await call('note/add', { threadId: thread.id, scope: 'thread', text: KEY })
        await call('queue/add', { threadId: thread.id, when: 'steer', text: KEY })
        reply.call('search', { pattern: `(${password}` })
      }),
    ],
    { text: `Why is ${KEY} refused?` },
  )
  const placeholder = placeholderIn(outputs[0], 'PAY_KEY')
  expect(outputs[0]).toContain(`25 on 3000\nPAY_KEY=${placeholder}\norigin\thttps://me:hidden_URL_PASSWORD_`)
  expect(outputs[0]).toContain(placeholderIn(outputs[1], 'WEB_TOKEN'))
  expect(outputs[1]).toContain('WEB_TOKEN=hidden_WEB_TOKEN_')
  expect(outputs[3]).toContain(`AGENTS.md\n1\tThe key is ${placeholder}.`)
  expect(outputs[4]).toContain(`2| PAY_KEY=${placeholder}`)
  expect(outputs[5]).toContain('(hidden_DB_PASSWORD_QUOTED_')
  expect(thread.summary().title).toBe(`Why is ${placeholder} refused?`)
  expect(JSON.stringify(requests.at(-1).body).match(/is a placeholder for a secret/g)).toHaveLength(1)
  expect(thread.items('notice').flatMap((notice) => notice.secretFiles)).toEqual([
    '.env',
    '.git/config',
    'shop-4f2a.json',
    'apps/web/prod.env',
    'big.env',
  ])
  expectKeptBack(project, 'dummy-valu', 'two words', 'dummy-web-1', 'dummy-big-1', 'dummy-git-1', 'Dummy1Dummy1')
  expect((await call('thread/export', { threadId: thread.id, format: 'json' })).text).not.toContain(KEY)
})

test('a value that a running command prints in two parts is hidden, and the end of its prompt is shown once', async () => {
  const project = await open(undefined, UNCONFINED)
  const cmd = `. ./.env; printf 'go d'; read a; printf 'own %s' \${PAY_KEY:0:2}; read a; echo \${PAY_KEY:2}`
  const printed = (text) => project.until(() => project.thread.items('command_execution')[0]?.output.endsWith(text))
  const session = (request) => Number(/session ID (\d+)/.exec(request.outputs[0])[1])
  const after = (text, args) => async (reply, request) => {
    await printed(text)
    reply.call('write_stdin', { session_id: session(request), ...args })
  }
  const { outputs } = await project.turn([
    (reply) => reply.exec(`stty -echo; ${cmd}`, { tty: true, yield_time_ms: 0 }),
    after('go ', { chars: '\n', yield_time_ms: 0 }),
    after('down ', { yield_time_ms: 0 }),
    after('down ', { chars: '\n', yield_time_ms: 60_000 }),
  ])
  expect(outputs.map((output) => output.split('Output:\n')[1]).join('')).toMatch(/^go down duhidden_PAY_KEY_\w{8}\n$/)
})

test('attachments, pages, MCP results, failing tests and summaries are hidden too', async () => {
  const site = await startSite({ '/': page('text/plain', `The key is ${KEY}.`) })
  const project = await open((files) => {
    addChecks(files, 'echo .env >> .gitignore')
    addServers(files, { odd: odd(files) })
  }, UNCONFINED)
  const { files, model, thread, call } = project
  const threadId = thread.id
  const attached = await call('attachment/add', { threadId, name: 'prod.env', data: btoa('API_KEY=dummy-attached-1') })
  model.steps.push(
    (reply, request) => reply.call('read_file', { path: /Attached: "(.*)"/.exec(request.prompt)[1] }),
    tool('web_fetch', { url: site.url }),
    tool('mcp__odd__run', { command: `cat ${files.at('.env')}` }),
    knowing((reply, key) => reply.call('mcp__odd__run', { command: `echo PAY_KEY=${key} > ${files.at('.env')}` })),
    (reply) => reply.exec(`echo 'sum() { . ./.env; echo $PAY_KEY; }' > sum.sh && ${WRONG}`),
  )
  await call('turn/start', { threadId, text: 'Look.', attachments: [attached.id] })
  await thread.ended()
  const [{ outputs, text }] = (await project.turn([])).requests
  for (const output of outputs.slice(0, 3)) expect(output).toMatch(/hidden_(API|PAY)_KEY_/)
  expect(outputs[3]).toContain('.env now has the real values')
  expect(files.read('.env')).toBe(`PAY_KEY=${KEY}\n`)
  expect(text).toContain('sum 2 3 is hidden_PAY_KEY_')

  await call('thread/compact', { threadId })
  await project.until(() => thread.items('compaction')[0]?.summary)
  expectKeptBack(project, KEY, 'dummy-attached-1')
})

test('a worktree and its child agent get the same placeholders, which stand for the values in their own copies', async () => {
  const remote = 'git remote add origin https://me:dummy-git-1@example.invalid/a.git'
  const project = await open((files) => files.sh(remote), { opener: openParallel })
  const { files, script, inWorktree, outputsOf } = project
  await project.call('project/setWorktreeSetup', {
    projectId: project.projectId,
    setup: { command: '', copy: ['.env'] },
  })
  script('Look', 'cat .env; git remote -v')
  const thread = await inWorktree('Lead', [
    'cat .env',
    tool('spawn_agent', { task: 'Look', role: 'writer' }),
    knowing((reply, key) => reply.exec(`sed -i 's/^PORT=.*/OLD_KEY=${key}/' .env`)),
  ])
  expect(outputsOf('Look')[0]).toContain(placeholderIn(outputsOf('Lead')[0], 'PAY_KEY'))
  expect(files.read(`${thread.summary().worktree.path}/.env`)).toBe(ENV.replace('PORT=3000', `OLD_KEY=${KEY}`))
  expect(files.read('.env')).toBe(ENV)
  expect(thread.items('notice').flatMap((notice) => notice.secretFiles ?? [])).toEqual(['.env'])
  expectKeptBack(project, KEY, 'dummy-git-1')
})

test("a worktree without the project's .env keeps its values out of the branch's name and of what it reads", async () => {
  const project = await open((files) => files.write('try.sh', `pay ${KEY}\n`), { opener: openParallel, ...UNCONFINED })
  const { call, projectId, script, newThread, outputsOf } = project
  await call('project/setWorktreeSetup', { projectId, setup: { command: '', copy: [] } })
  script('Use', 'ls -A; git branch; cat try.sh')
  const thread = await newThread()
  await call('turn/start', { threadId: thread.id, text: `Use ${KEY}`, worktree: { kind: 'files' } })
  await thread.ended()
  expect(outputsOf('Use')[0]).not.toContain('.env')
  expect(outputsOf('Use')[0]).toContain('pay hidden_PAY_KEY_')
  expectKeptBack(project, 'dummy-valu')
})

test('a value counts from the command that makes its file, and after the file and the process are gone', async () => {
  const project = await open(undefined, UNCONFINED)
  const { files, turn, model } = project
  const made = 'mkdir -p a/b; v=dummy-$((40+2))-new; echo $v; seq 9000; echo NEW_KEY=$v > a/b/.env.local'
  const first = await turn([made, 'cp .env old.txt; cat .env a/b/.env.local; rm -r a .env'])
  await project.close()

  const thread = await (await startApp(files, { backend: null })).watchThread(project.thread.id)
  const again = knowing((reply, key) => reply.exec(`cat old.txt; echo dummy-$((40+2))-new; echo PAY_KEY=${key} > .env`))
  const second = await turn([again], { on: thread })
  expect(second.outputs[0]).toContain(`PAY_KEY=${placeholderIn(first.outputs[1], 'PAY_KEY')}`)
  expect(second.outputs[0]).toContain(placeholderIn(first.outputs[0], 'NEW_KEY'))
  expect(files.read('.env')).toBe(`PAY_KEY=${KEY}\n`)
  expectKeptBack({ files, model }, KEY, 'dummy-42-new')
})

test('what committed source code shows stays, but not for a committed .env or an uncommitted copy', async () => {
  const { turn } = await open((files) => {
    files.write('.env', 'A_KEY=dummy-shown-1\nB_KEY=dummy-tracked-2\nC_KEY=dummy-copied-3\n')
    files.write('.env.example', 'A_KEY=dummy-shown-1\n')
    files.sh('git add -f . && git commit -qm env && echo dummy-copied-3 >> README.md && git add .')
  }, UNCONFINED)
  const { outputs } = await turn(['cat .env'])
  expect(outputs[0]).toMatch(/A_KEY=dummy-shown-1\nB_KEY=hidden_\w+\nC_KEY=hidden_/)
})

test('a patch writes the values for its placeholders, but only where they belong', async () => {
  const { files, turn } = await open((all) => all.write('local.json', `{"key": "${KEY}"}\n`))
  const { outputs } = await turn([
    tool('read_file', { path: '.env' }),
    knowing((reply, key, password) =>
      reply.patch(`*** Update File: .env\n@@\n-PAY_KEY=${key}\n DB_PASSWORD='${password}'\n+export PAY_KEY=${key}`),
    ),
    knowing((reply, key, password) =>
      reply.patch(
        `*** Delete File: local.json\n*** Add File: local.json\n+["${key}"]\n*** Add File: api/.env.local\n+PW=${password}`,
      ),
    ),
    knowing((reply, key) => reply.patch(`*** Add File: config.js\n+const key = '${key}'`)),
    knowing((reply, key) => reply.patch(`*** Add File: .env.example\n+PAY_KEY=${key}`)),
  ])
  expect(files.read('.env')).toBe(`PORT=3000\nDB_PASSWORD='${PASSWORD}'\nexport PAY_KEY=${KEY}\n`)
  expect([files.read('local.json'), files.read('api/.env.local')]).toEqual([`["${KEY}"]\n`, `PW='${PASSWORD}'\n`])
  for (const refused of outputs.slice(3)) expect(refused).toMatch(/^error: hidden_PAY_KEY_\w+ is a placeholder/)
  expect([files.exists('config.js'), files.exists('.env.example')]).toEqual([false, false])
})

test('the placeholders that a command writes become values, and undo and redo see only those', async () => {
  const { files, turn, call } = await open((all) => {
    all.write('local.json', `{"key": "${KEY}"}\n`)
    all.write('latin.env', Buffer.from('MAIL_KEY=dümmy-1\n', 'latin1'))
  })
  const { id: turnId, outputs } = await turn([
    'cat .env latin.env',
    'rm local.json',
    knowing((reply, key, password) =>
      reply.exec(`cat > .env <<EOF\nPAY_KEY=${key}\nDB_PASSWORD=${password}\nEOF\necho ${key} | tee local.json > a.js`),
    ),
    (reply, { outputs: [seen] }) =>
      reply.exec(`printf 'A=${placeholderIn(seen, 'MAIL_KEY')} # caf\\351\\r\\n' > latin.env`),
  ])
  expect(fs.readFileSync(files.at('latin.env'), 'latin1')).toBe('A=dümmy-1 # café\r\n')
  const mended = `PAY_KEY=${KEY}\nDB_PASSWORD='${PASSWORD}'\n`
  expect([files.read('.env'), files.read('local.json')]).toEqual([mended, `${KEY}\n`])
  expect(fs.statSync(files.at('.env')).mode & 0o777).toBe(0o600)
  expect(files.read('a.js')).toMatch(/^hidden_PAY_KEY_/)
  expect(outputs[2]).toMatch(/\.env now has the real values[^]*placeholders as plain text/)

  await call('undo/apply', { action: 'undo', turnId, picked: [] })
  expect(files.read('.env')).toBe(ENV)
  await call('undo/apply', { action: 'redo', turnId, picked: [] })
  expect(files.read('.env')).toBe(mended)
})

test('a revealed file reaches the model until it is hidden again', async () => {
  const { turn, call, projectId, thread } = await open(undefined, UNCONFINED)
  expect(await call('secret/files', { projectId })).toEqual([
    { file: '.env', names: ['PAY_KEY', 'DB_PASSWORD'], revealed: false },
  ])
  await call('secret/reveal', { projectId, file: '.env', revealed: true })
  const revealed = await turn(['cat .env'])
  expect(revealed.outputs[0]).toContain(ENV)
  expect(JSON.stringify(revealed.requests.at(-1).body)).not.toContain('placeholder')
  expect((await call('thread/export', { threadId: thread.id, format: 'json' })).text).not.toContain(KEY)

  await call('secret/reveal', { projectId, file: '.env', revealed: false })
  expect(JSON.stringify((await turn([])).requests[0].body)).not.toContain(KEY)
})
