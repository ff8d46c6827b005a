package io.github.redislock.internal.script;

import io.github.redislock.internal.store.LockStore;
import io.github.redislock.internal.store.Take;
import io.github.redislock.internal.transport.redis.Script;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The text of the lock script, joined from the files in this folder. */
final class LockScript {

    private static final Pattern INCLUDE = Pattern.compile(" *\\$include\\((.+)\\)\\$\n");
    private static final Set<String> LEDGER_FILES = Set.of("ledger", "restore");

    private static final String PLAIN = join(false);
    private static final String WITH_LEDGER = join(true);

    private LockScript() {}

    /** The ledger is left out where it is not needed, so that a server which cannot evict pays nothing for it. */
    static String source(boolean withLedger) {
        return withLedger ? WITH_LEDGER : PLAIN;
    }

    private static String join(boolean withLedger) {
        return read(withLedger, "common", "start", "ledger", "batch")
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

    private static String read(boolean withLedger, String... files) {
        String[] wanted = Stream.of(files)
                .filter(file -> withLedger || !LEDGER_FILES.contains(file))
                .toArray(String[]::new);
        return INCLUDE.matcher(Script.read(LockScript.class, wanted))
                .replaceAll(include -> Matcher.quoteReplacement(
                        read(withLedger, include.group(1).split(", "))));
    }
}
