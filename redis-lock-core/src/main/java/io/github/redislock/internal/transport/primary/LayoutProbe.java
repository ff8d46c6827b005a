package io.github.redislock.internal.transport.primary;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Identifiers;
import io.github.redislock.internal.transport.redis.KeyNames;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.redis.Request;
import java.util.List;
import java.util.regex.Pattern;
import lombok.RequiredArgsConstructor;
import org.springframework.data.redis.connection.ClusterSlotHashUtil;

/** Finds out which keys one script can reach. What a server calls itself does not say. Blocks, and throws on failure. */
@RequiredArgsConstructor
final class LayoutProbe {

    private static final Pattern BY_KEY = Pattern.compile("MOVED|ASK|TRYAGAIN|CLUSTERDOWN|NOPERM");

    private final Questions server;
    private final KeyNames names;

    /** @param routes keys all over the hash space */
    Layout find(Target target, List<byte[]> routes) {
        boolean together =
                target.hasAllSlots() ? isOneServer(target, routes) : !keepsAScriptToOneSlot(target.homeSlot());
        return !together ? Layout.PROXY : target.isClusterNode() ? Layout.CLUSTER : Layout.SINGLE;
    }

    /** Writes a key, and sees whether the scripts for all those routes can read it. */
    private boolean isOneServer(Target target, List<byte[]> routes) {
        byte[] scratch = names.scratch(0, Identifiers.random());
        List<byte[]> keys = List.of(scratch, scratch);
        List<Request> looks = routes.stream()
                .map(key -> target.isClusterNode()
                        ? ServerScripts.PROBE.eval(List.of(key), "look", scratch)
                        : ServerScripts.PROBE.eval(List.of(key, scratch), "look"))
                .toList();
        Request delete = ServerScripts.PROBE.eval(keys, "delete");
        server.ask(ServerScripts.PROBE.eval(keys, "set")).orThrow();
        boolean together = false;
        boolean stillThere = true;
        try {
            together = allReachIt(looks);
        } finally {
            if (together) {
                server.connection.send(List.of(delete)); // Every recovery waits for this handshake.
            } else {
                stillThere = !isOutOfReach(server.ask(delete).orThrow());
            }
        }
        if (!stillThere) {
            throw new LockUnavailableException("it evicted a key that had just been written");
        }
        return together;
    }

    /** If the same ones fail twice while the rest work, those go to another server, which is down. */
    private boolean allReachIt(List<Request> looks) {
        List<Reply> replies = server.ask(looks.stream());
        if (replies.stream().anyMatch(LayoutProbe::isOutOfReach)) {
            return false;
        }
        List<Boolean> failed = failures(replies);
        if (failed.contains(true) && failed.contains(false) && failed.equals(failures(server.ask(looks.stream())))) {
            return false;
        }
        replies.forEach(Reply::orThrow);
        return true;
    }

    /** One server may answer differently by key too, but only to redirect or to deny it. */
    private static List<Boolean> failures(List<Reply> replies) {
        return replies.stream()
                .map(reply ->
                        reply.error() != null && !BY_KEY.matcher(reply.error()).lookingAt())
                .toList();
    }

    private static boolean isOutOfReach(Reply look) {
        return look.error() == null ? look.number(0) == 0 : Reply.crossesSlots(look.error());
    }

    /** The next slot is nearly always this node's too. If not, the refusal is another one, and shows nothing. */
    private boolean keepsAScriptToOneSlot(int home) {
        byte[] next = names.recoveryRecord((home + 1) % ClusterSlotHashUtil.SLOT_COUNT);
        Reply look = server.ask(ServerScripts.PROBE.eval(List.of(names.recoveryRecord(home)), "look", next));
        return Reply.crossesSlots(look.orThrow().text(1));
    }
}
