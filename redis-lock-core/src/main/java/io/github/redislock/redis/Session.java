package io.github.redislock.redis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.redislock.LockUnavailableException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConfiguration;

/** A connection to a primary, with what was learnt of that server when it opened. */
final class Session {

    private static final Request TIME = Request.of("TIME");
    private static final Request REPLICATION = Request.of("INFO", "replication");

    final Address address;
    final Wire wire;

    /** Null if the server denies INFO. */
    final @Nullable ServerInfo info;

    volatile boolean scriptLoaded;

    /** Set when the connection is given up for silence, as opposed to found broken. */
    volatile boolean stalled;

    /** Set once the server proves to enforce hash slots, as a Cluster node or a proxy does. */
    volatile boolean oneSlotPerScript;

    /** Server milliseconds less ours. It errs low, because a reply arrives after the server read its clock. */
    private volatile long clockOffsetMillis;

    private Session(Address address, Wire wire, @Nullable ServerInfo info) {
        this.address = address;
        this.wire = wire;
        this.info = info;
    }

    /** Blocks, and throws unless the server is a primary that answers. */
    static Session open(Environment environment, Address address) {
        Wire wire = environment.driver.connect(address);
        try {
            List<Reply> replies = wire.exchange(
                    environment.settings.commandTimeout(),
                    Request.of("INFO", "server"),
                    REPLICATION,
                    Request.of("INFO", "memory"),
                    TIME);
            Session session = new Session(address, wire, info(environment, replies.subList(0, 3)));
            session.oneSlotPerScript = environment.driver.configuration() instanceof RedisClusterConfiguration;
            session.readClock(replies.get(3), environment.now());
            return session;
        } catch (RuntimeException e) {
            wire.close();
            throw e;
        }
    }

    /** Proves that the server is alive, and yields its replication state if it tells. */
    CompletableFuture<Optional<ServerInfo>> heartbeat(Environment environment) {
        return wire.send(info == null ? List.of(TIME) : List.of(TIME, REPLICATION))
                .thenApply(replies -> {
                    readClock(replies.get(0), environment.now());
                    return replies.stream()
                            .skip(1)
                            .filter(reply -> reply.error() == null)
                            .map(reply -> ServerInfo.parse(reply.text(0)))
                            .findAny();
                });
    }

    void setClock(long serverMillis, long now) {
        clockOffsetMillis = serverMillis - NANOSECONDS.toMillis(now) - 2;
    }

    /** Returns a server time that the server reaches no later than we reach {@code nanos}. */
    long serverMillisAt(long nanos) {
        return NANOSECONDS.toMillis(nanos) + clockOffsetMillis;
    }

    private void readClock(Reply time, long now) {
        if (time.error() == null) {
            setClock(Long.parseLong(time.text(0)) * 1000 + Long.parseLong(time.text(1)) / 1000, now);
        }
    }

    private static @Nullable ServerInfo info(Environment environment, List<Reply> sections) {
        StringBuilder text = new StringBuilder();
        for (Reply section : sections) {
            if (section.denied()) {
                environment.warnOnce("Redis denies INFO, so locks cannot see restarts, failovers or replicas: "
                        + "lock.restart-grace and lock.replica-acks=auto have no effect. Grant +info to get them");
                return null;
            } else if (section.error() != null) {
                throw new LockUnavailableException(section.error());
            }
            text.append(section.text(0)).append('\n');
        }
        ServerInfo info = ServerInfo.parse(text.toString());
        if (info.isReplica()) {
            throw new LockUnavailableException("it is a replica, not a primary");
        }
        String policy = info.get("maxmemory_policy");
        if (!policy.isEmpty()
                && !policy.equals("noeviction")
                && !info.get("maxmemory").equals("0")) {
            environment.warnOnce("Redis has maxmemory-policy " + policy
                    + ", which can evict a lock while it is held. Keep locks on a server with noeviction");
        }
        return info;
    }
}
