package io.github.redislock.internal.script;

import io.github.redislock.internal.transport.redis.Script;

/** The text of the lock script, joined from the files in this folder. */
final class LockScript {

    private LockScript() {}

    /** The ledger is left out where it is not needed, so that a server which cannot evict pays nothing for it. */
    static String source(boolean withLedger) {
        return Script.read(LockScript.class, "common", "quick")
                + (withLedger ? "ledger = {}\n" : "")
                + "define_the_rest = function()\nif ops.wake then return end\n"
                + Script.read(
                        LockScript.class, "holder", "queue", "mutex", "token", "timestamp", "shares", "waits", "admin")
                + (withLedger ? Script.read(LockScript.class, "ledger") : "")
                + "end\n"
                + Script.read(LockScript.class, "batch");
    }
}
