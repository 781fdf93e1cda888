import * as z from 'zod'
import { Access } from '../../shared/access.ts'
import { isInside } from '../system/paths.ts'
import { defineTool } from './tool.ts'

export const requestAccess = defineTool({
  name: 'request_access',
  description: 'Asks the user to grant another folder or file. Ask for the least that the task needs.',
  schema: z.object({ path: z.string().min(1), access: Access, reason: z.string() }),
  // Calls after it usually count on the grant.
  kind: 'decides',
  async run({ path, access, reason }, { gate, warrantHome, cwd, changes }) {
    const { real, asked } = await gate.folder(warrantHome.resolve(cwd, path), access, reason.slice(0, 2000))
    const unkept = access === 'write' ? await changes.protectedNow() : []
    const wanted = unkept.filter((each) => isInside(each.path, real) || (!asked && isInside(real, each.path)))
    if (wanted.length > 0) await changes.protection.lift(wanted, { reason: reason.slice(0, 2000) })
    return {
      text: `${asked || wanted.length > 0 ? 'Granted' : 'Already granted'}: ${access} access to ${real}. Commands started from now on have it.`,
    }
  },
})
