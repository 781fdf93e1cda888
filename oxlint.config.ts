import { defineConfig } from 'oxlint'

/** A folder of src/main may import only the folders after it. */
const layers = [
  'desktop',
  'cli',
  'api',
  'sample',
  'turns',
  'threads',
  'evidence',
  'agent',
  'models',
  'mcp',
  'tools',
  'web',
  'secrets',
  'worktrees',
  'changes',
  'code',
  'patch',
  'journal',
  'access',
  'sandbox',
  'terminals',
  'git',
  'shell',
  'store',
  'config',
  'system',
]

/** The window's layers. Its shell composes the features, which stand on the last three. */
const windowLayers = ['shell', 'features', 'ui', 'state', 'connection']

/** A feature may import only the features after it, and of those only `index.ts`. */
const features = [
  'settings',
  'threads',
  'timeline',
  'terminal',
  'context',
  'composer',
  'worktrees',
  'receipts',
  'undo',
  'review',
  'approvals',
  'access',
  'models',
]

const ban = (group: string[], message: string) => ({ group, message })
const folders = (...names: string[]) => names.map((name) => `**/${name}/**`)
const electron = ban(['electron', 'electron/*'], 'Only src/main/desktop and the preload import electron.')
const node = ban(['node:*', 'node:*/**'], 'This code runs in the window, without Node.')
const restrict = (folder: string, ...patterns: ReturnType<typeof ban>[]) => ({
  files: [`src/${folder}/**`],
  rules: { 'no-restricted-imports': ['error', { patterns }] satisfies ['error', object] },
})

const behindApi = ban(
  folders(...layers.slice(layers.indexOf('api') + 1, layers.indexOf('config'))),
  'A host reaches the engine through api/.',
)
const inWindow = [electron, node, ban(folders('main', 'preload'), 'The window reaches the engine by its transport.')]
const aboveInWindow = (layer: string) =>
  ban(folders(...windowLayers.slice(0, windowLayers.indexOf(layer))), `Imports point down: ${windowLayers.join(', ')}.`)

export default defineConfig({
  plugins: ['typescript', 'import', 'react', 'jsx-a11y', 'unicorn', 'oxc'],
  categories: { correctness: 'error' },
  options: { typeAware: true },
  rules: {
    eqeqeq: 'error',
    'import/no-cycle': ['error', { ignoreTypes: false }],
    'react/no-danger': 'error',
    'react/rules-of-hooks': 'error',
    'typescript/no-explicit-any': 'error',
    'typescript/no-non-null-assertion': 'error',
    'typescript/consistent-type-assertions': ['error', { assertionStyle: 'never' }],
    'typescript/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    // Spreading a literal keeps a program's flag on one line with its values.
    'unicorn/no-useless-spread': 'off',
    'unicorn/prefer-node-protocol': 'error',
  },
  overrides: [
    ...layers.map((layer, index) =>
      restrict(
        `main/${layer}`,
        ban(folders(...layers.slice(0, index), 'renderer', 'preload'), `Imports point down: ${layers.join(', ')}.`),
        ...(layer === 'desktop' ? [] : [electron]),
        ...(index < layers.indexOf('api') ? [behindApi] : []),
      ),
    ),
    restrict('shared', electron, node, ban(folders('main', 'renderer', 'preload'), 'The protocol depends on nothing.')),
    restrict('preload', node, ban(folders('main', 'renderer'), 'The preload imports only the protocol.')),
    restrict('renderer', ...inWindow),
    ...windowLayers.map((layer) => restrict(`renderer/${layer}`, ...inWindow, aboveInWindow(layer))),
    ...features.map((feature, index) =>
      restrict(
        `renderer/features/${feature}`,
        ...inWindow,
        aboveInWindow('features'),
        ban(
          [
            ...folders(...features.toSpliced(index, 1)),
            ...features.slice(index + 1).map((later) => `!**/${later}/index.ts`),
          ],
          `A feature imports only the index.ts of those after it: ${features.join(', ')}.`,
        ),
      ),
    ),
  ],
})
