package io.github.redislock.internal.transport.primary;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.redis.Reply;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The servers that run the scripts which are sent on one connection: those behind a proxy, or else just the one.
 *
 * @param routes a key on each. The first is the recovery record
 * @param ids the start of each one's id, ended by a comma; or nothing if any has none
 */
public record Backends(List<byte[]> routes, String ids, ClockSpread clocks) {

    /** Enough of an id to tell servers apart. */
    private static final int ID_LENGTH = 16;

    static Backends only(byte[] route, Identity server) {
        return new Backends(List.of(route), ids(List.of(server)), new ClockSpread(List.of(server.time()), 0));
    }

    /** Blocks. A server that is down is left out, so that the others can be used. No script counts there until it is known. */
    static Backends find(Questions proxy, Scheduler scheduler, List<byte[]> keys) {
        long askedAt = scheduler.now();
        List<Reply> replies = proxy.ask(keys.stream().map(key -> ServerScripts.IDENTIFY.eval(List.of(key), 0)));
        long took = NANOSECONDS.toMillis(scheduler.now() - askedAt) + 1;
        Map<Object, byte[]> routes = new LinkedHashMap<>();
        List<Identity> servers = new ArrayList<>();
        for (int i = 0; i < keys.size(); i++) {
            if (i == 0 || replies.get(i).error() == null) {
                Identity server = Identity.of(replies.get(i));
                servers.add(server);
                routes.putIfAbsent(server.isAnonymous() ? i : server.id(), keys.get(i));
            }
        }
        return new Backends(
                List.copyOf(routes.values()),
                ids(servers),
                new ClockSpread(servers.stream().map(Identity::time).toList(), took));
    }

    /** Tells whether a script can check for itself which server it is running on. */
    public boolean areIdentified() {
        return !ids.isEmpty();
    }

    private static String ids(List<Identity> servers) {
        return servers.stream().anyMatch(server -> server.id().length() < ID_LENGTH)
                ? ""
                : servers.stream()
                        .map(server -> server.id().substring(0, ID_LENGTH) + ",")
                        .sorted()
                        .distinct()
                        .collect(Collectors.joining());
    }
}
