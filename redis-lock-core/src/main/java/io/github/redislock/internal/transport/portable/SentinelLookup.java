package io.github.redislock.internal.transport.portable;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.primary.Authority;
import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Errors;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.topology.WrongServerException;
import java.io.IOException;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import lombok.RequiredArgsConstructor;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.InvalidDataAccessResourceUsageException;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConnection;
import org.springframework.data.redis.connection.RedisServer;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.StringUtils;

/** Asks the one Sentinel that a factory reaches which server has a given run id. */
@Slf4j
@RequiredArgsConstructor
final class SentinelLookup {

    /**
     * What one Sentinel says of the server with a run id.
     *
     * @param group the primary under whose name it watches that server, in whatever role; null if the factory has no Sentinel
     */
    record Answer(long askedAt, String run, @Nullable RedisServer group, Address address) {}

    /** A server that the Sentinels watch under the name of a primary. */
    private record Watched(String group, Address address) {}

    private static final long REUSE_NANOS = MILLISECONDS.toNanos(500);

    private final Scheduler scheduler;
    private final RedisConnectionFactory factory;

    /** By run id. After a failover, a Sentinel shows none for up to ten seconds, so they are noted beforehand. */
    private final Map<String, Watched> watched = new ConcurrentHashMap<>();

    private volatile @Nullable Answer answer;

    boolean foundNoSentinel() {
        Answer last = answer;
        return last != null && last.group() == null;
    }

    /** A factory that has no Sentinel is asked again only on a new connection, as after it has been refreshed. */
    Answer ask(String run, boolean newConnection) {
        Answer last = answer;
        long now = scheduler.now();
        if (last == null
                || newConnection
                || !last.run().equals(run)
                || (last.group() != null && now - last.askedAt() >= REUSE_NANOS)) {
            last = locate(run, now);
            answer = last;
        }
        return last;
    }

    private Answer locate(String run, long now) {
        Answer noSentinel = new Answer(now, run, null, PortableTransport.FACTORY);
        if (factory instanceof LettuceConnectionFactory lettuce && !lettuce.isRedisSentinelAware()) {
            return noSentinel; // It would ask its ordinary server, again and again if that is a proxy which hangs up.
        }
        Collection<RedisServer> groups;
        try (RedisSentinelConnection sentinel = factory.getSentinelConnection()) {
            if (sentinel == null) {
                return noSentinel;
            }
            groups = sentinel.masters();
            for (RedisServer group : groups) {
                Stream.concat(Stream.of(group), sentinel.replicas(group).stream())
                        .filter(server -> StringUtils.hasText(server.getRunId()))
                        .forEach(server -> watched.put(
                                server.getRunId(), new Watched(requireNonNull(group.getName()), Address.of(server))));
            }
        } catch (InvalidDataAccessResourceUsageException | UnsupportedOperationException none) {
            return noSentinel;
        } catch (IOException | RuntimeException e) {
            // A wrapper of Lettuce's factory sends the question to its ordinary server instead.
            if (Reply.isDenial(Errors.reason(e)) && !Errors.reason(e).startsWith("NOPERM")) {
                return noSentinel;
            }
            throw new LockUnavailableException(Authority.SENTINELS.silence() + ": " + Errors.reason(e), e);
        }
        if (!run.isEmpty() && !watched.containsKey(run)) {
            recogniseByAddress(run, groups);
        }
        Watched server = watched.get(run);
        return groups.stream()
                .filter(group -> server != null && server.group().equals(group.getName()))
                .findAny()
                .map(group -> new Answer(now, run, group, requireNonNull(server).address()))
                .orElseThrow(() -> run.isEmpty()
                        ? new LockUnavailableException(
                                "through this connection factory, only INFO can tell whether this server is the one that Sentinel names. Grant +info")
                        : new WrongServerException(
                                "Sentinel does not know the server that the connection factory reaches"));
    }

    /**
     * Sentinel learns a new run id up to ten seconds after a restart. Until then, the server can say at which address it
     * was reached. With host names or translated addresses that matches none, and there is only waiting.
     */
    private void recogniseByAddress(String run, Collection<RedisServer> groups) {
        try (BorrowedConnection connection = new BorrowedConnection(factory, 0)) {
            // Asked before and after, since a client may reconnect by itself.
            String client = connection.reaches(run)
                    ? Reply.asText(connection.call(redis -> redis.execute("CLIENT", "INFO".getBytes(UTF_8))))
                    : "";
            if (connection.reaches(run)) {
                groups.stream()
                        .filter(group -> client.contains(" laddr=" + Address.of(group) + " "))
                        .forEach(group ->
                                watched.put(run, new Watched(requireNonNull(group.getName()), Address.of(group))));
            }
        } catch (RuntimeException e) {
            log.debug("Could not ask the server for its address", e);
        }
    }
}
