package io.github.redislock.internal.script;

import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.Take;
import io.github.redislock.internal.transport.redis.Script;

/** The text of the lock script, joined from the files in this folder. */
final class LockScript {

    private static final String PLAIN = join(false);
    private static final String WITH_LEDGER = join(true);

    private LockScript() {}

    /** The ledger is left out where it is not needed, so that a server which cannot evict pays nothing for it. */
    static String source(boolean withLedger) {
        return withLedger ? WITH_LEDGER : PLAIN;
    }

    private static String join(boolean withLedger) {
        return read("common", "start", "records")
                + (withLedger ? read("ledger") : "")
                + read("token", "timestamp", "quick")
                + "define_queueing = function()\nif ops then return end\nops = {}\n"
                + read("holder", "queue", "gaps", "mutex")
                + "define_the_rest = function()\nif ops.replay then return end\n"
                + read("held", "shares", "waits", "admin", "replay")
                + (withLedger ? read("restore") : "")
                + "end\nend\n"
                + read("batch");
    }

    private static String read(String... files) {
        return Script.read(LockScript.class, files)
                .replace("$POLL$", "" + Take.POLL_MILLIS)
                .replace("$PLACE$", "" + Take.PLACE_MILLIS)
                .replace("$SHORT_GAP$", "" + Take.SHORT_GAP_MILLIS)
                .replace("$SHORT_GAP_EVERY$", "" + Take.SHORT_GAP_EVERY_MILLIS)
                .replace("$TOKENS_BY_MESSAGE$", "" + Take.TOKENS_BY_MESSAGE)
                .replace("$MAX_PARTIES$", "" + LockStore.MAX_PARTIES)
                .replace("$WHENEVER$", "" + RecentReleases.WHENEVER)
                .replace("$LEAVE$", Operations.code(Take.IfBusy.LEAVE))
                .replace("$STAY_FOR_A_GRANT$", Operations.code(Take.IfBusy.STAY_FOR_A_GRANT));
    }
}
