package io.github.redislock.internal.transport.portable;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.LockUnavailableException;
import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.batch.CommandBatcher;
import io.github.redislock.internal.transport.primary.Authority;
import io.github.redislock.internal.transport.primary.Connector;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.redis.Errors;
import io.github.redislock.internal.transport.redis.Reply;
import io.github.redislock.internal.transport.topology.OnePrimaryTopology;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import lombok.extern.slf4j.Slf4j;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.InvalidDataAccessResourceUsageException;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSentinelConnection;
import org.springframework.data.redis.connection.RedisServer;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.util.StringUtils;

/**
 * Whichever primary a factory reaches. Its client can stay connected to one that Sentinel has replaced, so where it has
 * Sentinels, they are the authority. Otherwise there is none to ask, and the client is taken at its word.
 */
@Slf4j
final class FactoryTopology extends OnePrimaryTopology {

    /** What the Sentinels publish is up to two seconds old already, which leaves little of the time that it is believed. */
    private static final long WITH_SENTINELS_NANOS = MILLISECONDS.toNanos(200);

    /**
     * What one Sentinel says of the server with a run id.
     *
     * @param group the primary under whose name it watches that server, in whatever role; null if the factory has no Sentinel
     */
    private record Answer(
            long askedAt, String run, @Nullable RedisServer group, Address address) {}

    /** A server that the Sentinels watch under the name of a primary. */
    private record Watched(String group, Address address) {}

    private final RedisConnectionFactory factory;
    private final SentinelHellos hellos;

    /** By run id. After a failover, a Sentinel shows none for up to ten seconds, so they are noted beforehand. */
    private final Map<String, Watched> watched = new ConcurrentHashMap<>();

    private volatile @Nullable Answer answer;

    FactoryTopology(
            Scheduler scheduler,
            Connector connector,
            CommandBatcher.Factory batchers,
            RedisConnectionFactory factory,
            Policy policy) {
        super(scheduler, connector, batchers, List.of(PortableTransport.FACTORY));
        this.factory = factory;
        this.hellos = new SentinelHellos(scheduler, factory, policy);
    }

    @Override
    protected long namedSince(PrimaryConnection primary, OptionalLong openedAt) {
        Answer said = askASentinel(primary.identity.run(), openedAt.isPresent());
        RedisServer group = said.group();
        if (group == null) {
            return scheduler.now();
        }
        hellos.newest(group).ifPresent(newest -> leaveUnless(newest, said));
        SentinelHellos.Naming naming = hellos.majority(group, primary);
        leaveUnless(naming.primary(), said);
        return Math.min(said.askedAt(), naming.since());
    }

    private void leaveUnless(Address named, Answer said) {
        if (!named.equals(said.address())) {
            leave(said.run());
            throw new WrongServerException("Sentinel names " + named
                    + " as the primary, but the connection factory reaches " + said.address());
        }
    }

    @Override
    protected long routineNanos() {
        Answer last = answer;
        return last != null && last.group() == null ? super.routineNanos() : WITH_SENTINELS_NANOS;
    }

    @Override
    public void close() {
        super.close();
        hellos.close();
    }

    /** A factory that has no Sentinel is asked again only on a new connection, as after it has been refreshed. */
    private Answer askASentinel(String run, boolean newConnection) {
        Answer last = answer;
        long now = scheduler.now();
        if (last == null
                || newConnection
                || !last.run().equals(run)
                || (last.group() != null && now - last.askedAt() >= IN_USE_NANOS / 2)) {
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
            String client = reaches(connection, run)
                    ? Reply.asText(connection.call(redis -> redis.execute("CLIENT", "INFO".getBytes(UTF_8))))
                    : "";
            if (reaches(connection, run)) {
                groups.stream()
                        .filter(group -> client.contains(" laddr=" + Address.of(group) + " "))
                        .forEach(group ->
                                watched.put(run, new Watched(requireNonNull(group.getName()), Address.of(group))));
            }
        } catch (RuntimeException e) {
            log.debug("Could not ask the server for its address", e);
        }
    }

    private static boolean reaches(BorrowedConnection connection, String run) {
        return connection.call(redis -> redis.serverCommands().info("server")) instanceof Properties info
                && run.equals(info.getProperty("run_id"));
    }

    /**
     * Lettuce, and a Jedis connection that was in use at the switch, would stay on the old primary until Sentinel demotes
     * it some ten seconds later. The roll call on the new one would wait that long. So the server is asked to hang up. It
     * answers what came before, and the client sends the rest to the new primary.
     */
    private synchronized void leave(String run) {
        try (BorrowedConnection connection = new BorrowedConnection(factory, 0)) {
            if (reaches(connection, run)) {
                connection.hangUp();
            }
        } catch (RuntimeException e) {
            log.debug("Could not leave a primary that has been replaced", e);
        }
    }
}
