// What the extension and its desktop tool say to each other, over a WebSocket.

const { z } = require("zod");

const requestId = z.number().int();

const Bookmark = z.object({
  path: z.string().min(1),
  line: z.number().int().min(0),
  label: z.string().max(80).optional(),
});

const ExtensionMessage = z.discriminatedUnion("type", [
  z.object({ type: z.literal("addBookmark"), requestId, bookmark: Bookmark }),
  z.object({ type: z.literal("listBookmarks"), requestId }),
  z.object({ type: z.literal("pong"), requestId }),
]);

const HostMessage = z.discriminatedUnion("type", [
  z.object({ type: z.literal("bookmarkAdded"), requestId }),
  z.object({ type: z.literal("bookmarks"), requestId, bookmarks: z.array(Bookmark) }),
  z.object({ type: z.literal("error"), requestId, message: z.string() }),
  z.object({ type: z.literal("notice"), text: z.string() }),
  z.object({ type: z.literal("ping"), requestId }),
]);

module.exports = { Bookmark, ExtensionMessage, HostMessage };
