import { expect, test } from 'vitest'
import { textOf } from '../system/text.ts'
import { kindOf, mayBeKey } from './sources.ts'
import { secretsIn } from './values.ts'

const valuesIn = (text, kind = 'env') => secretsIn(kind, text).map(({ value }) => value)
const LINES = ['ZHVtbXkga2V5IG1hZGUgdXAgZm9yIGEgdGVzdCwgbGluZSAx', 'YW5kIGl0cyBzZWNvbmQ=']
const pem = (separator, kind = 'PRIVATE KEY') =>
  [`-----BEGIN ${kind}-----`, ...LINES, `-----END ${kind}-----`].join(separator)

test('a file is known by its name, at any depth', () => {
  const kinds = {
    env: [
      '.env',
      '.env.local',
      'apps/web/.env.production',
      'prod.env',
      '.envrc',
      '.env-old',
      'a.env.bak',
      '.dev.vars',
      '.env.yaml',
    ],
    settings: ['.npmrc', '.git/config', 'lib/.git/modules/x/config', 'C:\\a\\.git\\config'],
    key: ['tls/server.key', 'id_ed25519', 'service-account.json'],
    null: [
      '.env.example',
      '.env.local.sample',
      'example.env',
      'env.ts',
      '.env.d.ts',
      '.environment',
      'id_rsa.pub',
      'config',
    ],
  }
  for (const [kind, names] of Object.entries(kinds))
    for (const name of names) expect([name, String(kindOf(name))]).toEqual([name, kind])
})

test('a file of any other name that keys go by is looked into, and source code is not', () => {
  const keys = ['deploy', 'shop-4f2a.json', 'jwt.rsa', 'id_rsa.2023', 'server.key.old', 'tls-secret.yaml', 'work.ovpn']
  expect([...keys, 'keys.ts', 'logo.png'].filter(mayBeKey)).toEqual(keys)
})

test.each([
  ['ADMIN_PASSWORD=letmeinnow\nPASSWORD_DB=Dummy2024!', ['letmeinnow', 'Dummy2024!']],
  ['TOKEN=du.mmy.value\nSECRET_KEY_BASE=plain-words\nAUTH=open-up', ['du.mmy.value', 'plain-words', 'open-up']],
  ['BASIC_AUTH=admin:dummy-77\nAUTH_HEADER=Bearer dummy-78', ['admin:dummy-77', 'dummy-77', 'Bearer dummy-78']],
  ['API_KEY=dummy-4242', ['dummy-4242']],
  ['export DB_PASSWORD = "two words #1" # a comment', ['two words #1']],
  ["TOKEN='du$my\\n1'", ['du$my\\n1']],
  ['PASSWORD=2024dummy\nDB_PASS=my@dummy.word', ['2024dummy', 'my@dummy.word']],
  ['PASSWORD=ab#cdef12', ['ab#cdef12']],
  ['PASSWORD="dum\\"my12"', ['dum\\"my12', 'dum"my12']],
  ['# OLD_KEY=dummy-1111\nKEY=dummy-2222\nKEY=dummy-3333', ['dummy-1111', 'dummy-2222', 'dummy-3333']],
  ['DBPASS=$uperDummy\nDB_PASSWORD=40412424\nJWT_SECRET=xkqjzvbn', ['$uperDummy', '40412424', 'xkqjzvbn']],
  ['DATABASE_URL=root:dummy-42@tcp(db:3306)/shop', ['dummy-42']],
  ['PASS=one of two\nPASS=two of two', ['two of two', 'one of two']],
  ['STRIPE=dummy9f8e7d6c5b4a3210', ['dummy9f8e7d6c5b4a3210']],
  ['DATABASE_URL=postgres://app:du%40mmy1@localhost:5432/shop', ['du%40mmy1']],
  ['REDIS_URL=redis://:du@m/my#1@localhost', ['du@m/my#1']],
  ['FEED=https://example.invalid/v1?page=100000&api_key=dummy-42', ['dummy-42']],
  ['HOOK=https://example.invalid/services/Dummy0000Dummy0000', ['Dummy0000Dummy0000']],
  ['DB="Server=db;Password=dummy-42;"', ['Server=db;Password=dummy-42;', 'dummy-42']],
  ['SECRET="first-dummy-1\nsecond-dummy-2"', ['first-dummy-1', 'second-dummy-2']],
  [`KEY="${pem('\n')}"`, LINES],
  [`KEY="${pem('\\n')}"`, LINES],
])('the secrets of %j are found', (text, values) => expect(valuesIn(text)).toEqual(values))

test('ordinary values stay', () => {
  const text = `PORT=3000
DB_PASSWORD=postgres
DATABASE_URL=postgres://postgres:postgres@localhost:5432/shop_development
AUTH_URL=https://auth.example.invalid:8443/oauth2/authorize
AUTH_DOMAIN=shop-12345.example.invalid
TOKEN_TYPE=access_token
SESSION_LIFETIME=604800000
JWT_EXPIRES_IN=30days
SSL_KEY=./certs/dev.key
API_KEY=your-key-goes-here
OTHER_KEY=\${API_KEY}
COPIED_KEY=hidden_API_KEY_a1b2c3d4
MODEL=some-model-4-5-20250929
POSTGRES_DB=shop_development_2
THIRD_KEY=$S3_API_KEY
BASE=node:24@sha256:0
APP_TITLE="My shop, since 2020"
AUTH_STRATEGY=jwt-cookie
OAUTH_GRANT=client_credentials
TOKEN_HEADER=X-Auth-Token
PARTITION_KEY=tenant_id
EMBEDDINGS=text-embedding-3-small
REDIS_ADDR=redis-primary:6379
S3_ENDPOINT=s3.eu-west-1.example.internal
APP_SECRET=development
NODE_ENV=development`
  expect(valuesIn(text)).toEqual([])
})

test('a file is read as editors on any system save it', () => {
  const text = '\ufeffKEY=dümmy-4242\r\nPORT=1\r\n'
  for (const bytes of [Buffer.from(text), Buffer.from(text, 'utf16le'), Buffer.from(text, 'utf16le').swap16()])
    expect(secretsIn('env', textOf(bytes))).toEqual([{ name: 'KEY', value: 'dümmy-4242', quote: '' }])
})

test('private keys are found line by line, and certificates are not', () => {
  expect(valuesIn(pem('\n', 'OPENSSH PRIVATE KEY'), 'key')).toEqual(LINES)
  expect(valuesIn(pem('\n', 'CERTIFICATE'), 'key')).toEqual([])
  expect(valuesIn('d0d0d0d0d0d0d0d0d0d0\n', 'key')).toEqual(['d0d0d0d0d0d0d0d0d0d0'])
  expect(valuesIn('d0d0d0d0d0d0d0d0d0d0\n', 'other')).toEqual([])
  const account = {
    private_key_id: 'd0d0d0d0d0d0d0d0d0d0',
    private_key: pem('\n'),
    token_uri: 'https://example.invalid',
  }
  expect(valuesIn(JSON.stringify(account, null, 2), 'key')).toEqual([...LINES, account.private_key_id])
})

test("tokens are found in git's and npm's settings", () => {
  const header = btoa('x-access-token:dummy-3333')
  const git = `[remote "a"]\n\turl = https://me:dummy-1111@example.invalid/a.git
[url "https://dummy2222dummy2222@example.invalid/"]\n\tinsteadOf = ssh://git@example.invalid/
[http]\n\textraheader = AUTHORIZATION: basic ${header}\n[user]\n\tsigningkey = 0123ABCD4567`
  expect(valuesIn(git, 'settings')).toEqual(['dummy-1111', 'dummy2222dummy2222', header, 'dummy-3333'])
  const npm = '//example.invalid/:_authToken=dummy-4444\n//other.invalid/:_authToken=${NPM_TOKEN}\nsave-exact=true'
  expect(valuesIn(npm, 'settings')).toEqual(['dummy-4444'])
})
