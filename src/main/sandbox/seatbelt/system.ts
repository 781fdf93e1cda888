/** Seatbelt judges real paths. Not all of /System, since the user's data is mounted below it too. */
export const SYSTEM_FOLDERS = [
  ...['/usr', '/bin', '/sbin', '/opt', '/etc', '/private/etc', '/Applications', '/nix/store'],
  ...['Library', 'Cryptexes', 'iOSSupport', 'Volumes/Preboot/Cryptexes'].map((name) => `/System/${name}`),
  ...['Apple', 'Developer', 'Frameworks', 'Java', 'Perl', 'Ruby'].map((name) => `/Library/${name}`),
  ...['select', 'db/timezone', 'db/dyld'].map((name) => `/private/var/${name}`),
  // Records that Xcode's licence was accepted, without which its git and compilers refuse to run.
  '/Library/Preferences/com.apple.dt.Xcode.plist',
]

/** Homebrew's databases and logs lie among the system folders, but belong to the user. */
export const PRIVATE_FOLDERS = ['/opt/homebrew/var', '/usr/local/var']

export const READ = 'file-read* file-test-existence file-map-executable'
/** Reads as missing (ENOENT), as on Linux: git and Yarn pass over a missing settings file, but die on a forbidden one. */
export const HIDE = `deny ${READ} (with errno 2)`
export const WRITE = 'file-write* file-link file-clone'

const each = (filter: string, names: string[]): string => names.map((name) => `(${filter} "${name}")`).join(' ')

/** Users and groups, logging and power state. Not the keychain, pasteboard, preferences, Launch Services or DNS. */
const SERVICES = [
  'com.apple.system.opendirectoryd.libinfo',
  'com.apple.system.opendirectoryd.membership',
  'com.apple.system.notification_center',
  'com.apple.system.logger',
  'com.apple.logd',
  'com.apple.PowerManagement.control',
  // Checks certificates for pip, go and gh.
  'com.apple.trustd.agent',
  // Without it, watchers and dev servers die with EMFILE.
  'com.apple.FSEvents',
]

/** Listed one by one, because others under `kern.` give away the environment of any process of the user's. */
const KERNEL_FACTS = [
  ...['argmax', 'boottime', 'hostname', 'maxfiles', 'maxfilesperproc', 'maxproc', 'ngroups', 'secure_kernel'],
  ...['osproductversion', 'osrelease', 'ostype', 'osvariant_status', 'osversion', 'usrstack64', 'version'],
].map((name) => `kern.${name}`)
const FACT_FAMILIES = [
  ...['hw.', 'machdep.cpu.', 'sysctl.proc_', 'vm.loadavg', 'net.routetable.'],
  // Java asks for a process's parent and start time, and Python's process pools for the limit on semaphores.
  ...['kern.proc.pid.', 'kern.sysv.sem'],
]

/** Comes first in a profile. */
export const BASE_RULES = [
  '(version 1)',
  '(deny default)',
  // The default does not cover these. The two fcntls change a file through a descriptor that is open for reading.
  '(deny process-info* nvram* file-link file-clone)',
  `(${HIDE})`,
  '(deny system-fcntl (fcntl-command 80 110))',
  '(deny mach-lookup (xpc-service-name-prefix ""))',

  '(allow process-exec process-fork)',
  '(allow signal (target same-sandbox))',
  '(allow process-info* (target same-sandbox))',
  `(allow mach-lookup ${each('global-name', SERVICES)})`,
  `(allow sysctl-read ${each('sysctl-name', KERNEL_FACTS)} ${each('sysctl-name-prefix', FACT_FAMILIES)})`,
  // Java asks for the processor's type with what counts as a write.
  '(allow sysctl-write (sysctl-name "kern.grade_cputype"))',
  '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
  '(allow ipc-posix-sem)',
  '(allow pseudo-tty)',
  '(allow system-socket (socket-domain AF_UNIX))',
]

const DEVICES = 'null zero random urandom stdin stdout stderr tty ptmx dtracehelper'
  .split(' ')
  .map((name) => `/dev/${name}`)
const USE = `${READ} file-write* file-ioctl`

/** Comes after the grants, which neither widen nor narrow it. */
export const FIXED_FILE_RULES = [
  // Of the terminals, only the command's own and those that it makes: the others are the user's.
  `(deny ${USE} (subpath "/dev"))`,
  `(allow ${USE} ${each('literal', DEVICES)} (subpath "/dev/fd") (literal (param "TERMINAL")))`,
  `(allow ${USE} (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))`,
  // The loader opens the root folder, and resolving a path looks at each folder and link on the way.
  `(allow ${READ} (literal "/"))`,
  '(allow file-read-metadata file-test-existence (vnode-type DIRECTORY) (vnode-type SYMLINK))',
  // Output goes to a FIFO with no name left. Programs stat it and make it non-blocking; this lets them open none.
  '(allow file-read-metadata file-ioctl (vnode-type FIFO))',
  // Bash 3.2 keeps here-documents there, whatever TMPDIR says.
  `(allow ${READ} file-write* (regex #"^/private/(var/)?tmp/sh-thd[-.0-9]+$"))`,
]
