import { Image } from 'lucide-react'
import type { ItemId } from '../../../shared/ids.ts'
import { call } from '../../connection/engine.ts'
import { Literal } from '../../ui/Revealed.tsx'
import { Picture } from './Picture.tsx'
import { Step } from './Step.tsx'

export function ImageStep({ itemId, path }: { itemId: ItemId; path: string }) {
  return (
    <Step
      label="Image"
      icon={<Image className="soft" />}
      summary={<Literal text={path} clip />}
      aside="viewed"
      openByDefault
      details={<Picture name={path} read={() => call('image/read', { itemId })} />}
    />
  )
}
