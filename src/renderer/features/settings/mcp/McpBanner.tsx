import type { ProjectId } from '../../../../shared/ids.ts'
import { useApp } from '../../../state/appState.ts'
import { Banner } from '../../../ui/Banner.tsx'
import { Literal } from '../../../ui/Revealed.tsx'
import { Consent } from './Consent.tsx'
import { Definition } from './Definition.tsx'

/** Asks about a project's own servers, one at a time. */
export function McpBanner({ projectId }: { projectId: ProjectId }) {
  const [server, ...others] = useApp(({ mcp }) =>
    mcp.filter((each) => each.projectId === projectId && each.state === 'awaiting-consent'),
  )
  if (!server?.settings) return null
  return (
    <Banner
      tone="warn"
      title="This project has its own MCP server"
      actions={<Consent key={`${server.name} ${server.digest}`} server={server} />}
    >
      <Literal text={server.name} /> starts only once you trust it. {server.caution}
      {others.length > 0 && ` After this one, ${others.length} more will ask.`}
      <Definition transport={server.settings.transport} />
    </Banner>
  )
}
