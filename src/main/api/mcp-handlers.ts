import { Refusal } from '../../shared/errors.ts'
import type { Handlers } from '../../shared/methods.ts'
import { enableServer, enableTool, removeServer, saveServer } from '../mcp/editing.ts'
import { importServers, previewImport } from '../mcp/importing.ts'
import { presets } from '../mcp/presets.ts'
import { listPrompts, readPrompt } from '../mcp/prompts.ts'
import { signIn, signOut } from '../mcp/sign-in.ts'
import { offers } from '../mcp/table.ts'
import type { Engine } from './engine.ts'

export function mcpHandlers({ mcp, store }: Engine) {
  const { options } = mcp
  return {
    'mcp/refresh': () => mcp.refresh(),
    'mcp/presets': () => presets,
    async 'mcp/save'({ previous, settings }) {
      await saveServer(options, previous, settings)
      await mcp.edited(previous ?? settings.name)
    },
    async 'mcp/remove'({ name }) {
      await removeServer(options, name)
      await mcp.edited(name)
    },
    async 'mcp/enable'({ name, enabled }) {
      await enableServer(options, name, enabled)
      await mcp.edited(name)
    },
    async 'mcp/enableTool'({ name, tool, enabled }) {
      await enableTool(options, name, tool, enabled)
      await mcp.refresh()
    },
    'mcp/restart': (ref) => mcp.restart(ref),
    'mcp/stop': (ref) => mcp.stop(ref),
    async 'mcp/tools'(ref) {
      const { catalog, definition } = await mcp.shown(ref)
      return (catalog?.tools ?? []).map(({ name, description, readOnly }) => ({
        name,
        description,
        readOnly,
        enabled: offers(definition.table, name),
      }))
    },
    'mcp/log': async (ref) => (await mcp.shown(ref)).log.read(),
    'mcp/signIn': async (ref) => signIn(await mcp.find(ref)),
    'mcp/signOut': async (ref) => signOut(await mcp.find(ref)),
    'mcp/previewImport': ({ source }) => previewImport(options, source),
    async 'mcp/import'({ source, digest, names }) {
      await importServers(options, source, digest, names).finally(() => mcp.refresh())
      await Promise.all(names.map((name) => mcp.edited(name)))
    },
    'mcp/consent': ({ projectId, name, digest, given }) => mcp.consent(projectId, name, digest, given),

    'mcp/prompts': async ({ threadId }) => listPrompts(await mcp.usableBy(store.threads.get(threadId)), threadId),
    async 'mcp/prompt'({ threadId, server: named, name, arguments: given }) {
      const servers = await mcp.usableBy(store.threads.get(threadId))
      const server = servers.find(({ definition }) => definition.name === named)
      if (!server) throw new Refusal(`This thread has no MCP server named ${named}.`)
      return readPrompt(server, threadId, name, given)
    },
  } satisfies Partial<Handlers>
}
