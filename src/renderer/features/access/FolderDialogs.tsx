import { useChoosing } from '../../state/folderChoice.ts'
import { FolderPicker } from './FolderPicker.tsx'
import { AddFolderDialog, OpenProjectDialog, RelinkDialog } from './GrantDialogs.tsx'
import './folders.css'

export function FolderDialogs() {
  const choosing = useChoosing()
  if (!choosing) return null
  const { request, choice } = choosing
  if (!choice) return <FolderPicker request={request} />
  if (request.relink) return <RelinkDialog choice={choice} project={request.relink} />
  return request.addTo ? (
    <AddFolderDialog choice={choice} project={request.addTo} />
  ) : (
    <OpenProjectDialog choice={choice} />
  )
}
