import type { McpPreset } from '../../shared/mcp.ts'

export const presets: McpPreset[] = [
  {
    title: 'Context7',
    description:
      'Current documentation for libraries. The agent’s questions go to context7.com. An API key, as the token, raises its limits.',
    settings: {
      name: 'context7',
      transport: { kind: 'http', url: 'https://mcp.context7.com/mcp', token: null, headers: [] },
      required: false,
      startupTimeoutSec: null,
      toolTimeoutSec: null,
    },
  },
  {
    title: 'Playwright',
    description:
      'A browser for testing user interfaces, without your own profile and cookies. It needs Node.js, and npx downloads it when it first starts.',
    settings: {
      name: 'playwright',
      transport: {
        kind: 'stdio',
        command: 'npx',
        args: ['-y', '@playwright/mcp@latest', '--isolated', '--headless'],
        cwd: null,
        env: [],
        trustWritable: false,
      },
      required: false,
      startupTimeoutSec: 120,
      toolTimeoutSec: null,
    },
  },
]
