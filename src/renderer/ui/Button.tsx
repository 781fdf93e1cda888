import type { LucideIcon } from 'lucide-react'
import type { ComponentProps } from 'react'

type ButtonProps = Omit<ComponentProps<'button'>, 'className'>

export function Button({
  look = 'plain',
  ...props
}: ButtonProps & { look?: 'plain' | 'primary' | 'danger' | 'quiet' }) {
  return <button type="button" className={`button button-${look}`} {...props} />
}

export function IconButton({ icon: Icon, label, ...props }: ButtonProps & { icon: LucideIcon; label: string }) {
  return (
    <button type="button" className="button button-icon" aria-label={label} title={label} {...props}>
      <Icon />
    </button>
  )
}
