package io.github.redislock.internal.transport.primary;

import io.github.redislock.internal.recovery.ServerState;
import io.github.redislock.internal.recovery.Timing;
import io.github.redislock.internal.transport.redis.Script;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The scripts with which a server is examined, and those of the roll call. Each returns an array, which every client can read. */
public final class ServerScripts {

    static final Script PROBE = new Script(Script.read(ServerScripts.class, "probe"));
    static final Script IDENTIFY = new Script(source("server", "identify"));
    static final Script HEARTBEAT = new Script(source("server", "slots", "members", "sweep", "heartbeat"));
    static final Script LEAVE = new Script(source("server", "members", "leave"));

    private ServerScripts() {}

    /**
     * Returns the lock script as it runs on these servers, which it checks for. Where they will not say who they are,
     * a restart at least shows as NOSCRIPT. Another process may load the script again, but then begins an epoch, so unless
     * the ledger shows that, each epoch has its own text.
     */
    static Script lockScript(PrimaryConnection primary, ServerState state, String source) {
        boolean byHistory = !primary.identity.history().isEmpty();
        String ids = primary.backends.ids();
        String field = byHistory ? "master_replid:" : "run_id:";
        // The ids are hexadecimal, as server.lua makes sure.
        String namesOne = Stream.of(ids.split(","))
                .map(id -> "text:find('" + field + id + "', 1, true) ~= nil")
                .collect(Collectors.joining(" or "));
        return new Script(
                "--" + (ids.isEmpty() && !primary.hasServerLedger(state.eviction()) ? state.epoch() : 0) + "\n"
                        + source.replace(
                                        "$INFO$",
                                        ids.isEmpty()
                                                ? "''"
                                                : byHistory ? "call('INFO', 'replication')" : "call('INFO', 'server')")
                                .replace("$NAMES_THE_SERVER$", ids.isEmpty() ? "true" : namesOne)
                                .replace("$TOKEN_FLOOR$", Long.toString(state.tokenFloor() * 1000)));
    }

    /** Joins files, after the constants that they share with Java. */
    public static String source(String... files) {
        return "local GRACE, BELIEF = " + Timing.GRACE + ", " + Timing.BELIEF + "\n" + declare(HeartbeatCall.EVICTION)
                + declare(HeartbeatCall.ACKNOWLEDGED) + Script.read(ServerScripts.class, files);
    }

    private static String declare(List<? extends Enum<?>> codes) {
        return codes.stream()
                .map(code -> "local " + code.name() + " = " + codes.indexOf(code) + "\n")
                .collect(Collectors.joining());
    }
}
