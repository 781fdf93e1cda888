// The configuration of electron-builder, which `npm run dist` runs on the built app.

const { platform, arch } = process
/** What the sandbox and the snapshots run. The rest (bash, coreutils, findutils, util-linux) is on every Debian. */
const PROGRAMS = ['bubblewrap', 'socat', 'git']
/** Naming any dependency replaces electron-builder's own list of these. */
const LIBRARIES = [
  ...['libasound2t64 | libasound2', 'libatspi2.0-0', 'libgbm1', 'libgtk-3-0', 'libnotify4', 'libnss3'],
  ...['libsecret-1-0', 'libuuid1', 'libxss1', 'libxtst6', 'xdg-utils'],
]

export default {
  appId: 'app.warrant.desktop',
  artifactName: '${productName}-${version}-${os}-${arch}.${ext}',
  icon: 'resources/icon.png',
  extraMetadata: { author: { name: 'The Warrant contributors' }, desktopName: 'warrant-desktop.desktop' },
  publish: null,

  // Both native modules use Node-API, so what npm installed for this machine runs in Electron too.
  npmRebuild: false,
  allowMissingDependencies: false,
  files: [
    'out',
    'LICENSE',
    '!out/main/.compile-cache',
    '!**/node_modules/node-addon-api/**',
    '!**/node_modules/{better-sqlite3,node-pty}/{deps,scripts,src,third_party}',
    `!**/node_modules/{better-sqlite3,node-pty}/prebuilds/!(${platform}-${arch}|${platform}-${arch}.node)`,
    '!**/node_modules/node-pty/lib/**/*.{test.js,map}',
  ],
  // The app turns Electron's archives off, or a project's own .asar files would read as folders.
  asar: false,

  electronFuses: {
    runAsNode: false,
    enableNodeOptionsEnvironmentVariable: false,
    enableNodeCliInspectArguments: false,
    // The window keeps no cookies, and this would ask for the keychain at every start.
    enableCookieEncryption: false,
    // The page is a file: URL, and could not load its modules without this.
    grantFileProtocolExtraPrivileges: true,
  },

  linux: {
    target: ['AppImage', 'deb'],
    // Not "warrant": the app has no command line, and must not hide the npm package's.
    executableName: 'warrant-desktop',
    syncDesktopName: true,
    category: 'Development',
    maintainer: 'The Warrant contributors',
  },
  // The default turns Chromium's sandbox off.
  appImage: { executableArgs: [] },
  deb: { depends: [...PROGRAMS, ...LIBRARIES] },

  mac: {
    target: 'dmg',
    category: 'public.app-category.developer-tools',
    // Setting the fuses breaks Electron's signature, and Apple silicon runs nothing unsigned. "-" signs ad hoc.
    identity: process.env.CSC_LINK ? undefined : '-',
    // Lets a folder be dropped on the dock's icon.
    extendInfo: {
      CFBundleDocumentTypes: [
        { CFBundleTypeName: 'Folder', CFBundleTypeRole: 'Editor', LSItemContentTypes: ['public.folder'] },
      ],
    },
  },

  win: { target: 'nsis' },
}
