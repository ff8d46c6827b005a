package io.github.redislock.internal.transport.portable;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.redislock.internal.concurrent.Scheduler;
import io.github.redislock.internal.transport.batch.CommandBatcher;
import io.github.redislock.internal.transport.primary.Connector;
import io.github.redislock.internal.transport.primary.Policy;
import io.github.redislock.internal.transport.primary.PrimaryConnection;
import io.github.redislock.internal.transport.redis.Address;
import io.github.redislock.internal.transport.topology.OnePrimaryTopology;
import io.github.redislock.internal.transport.topology.WrongServerException;
import java.util.List;
import java.util.OptionalLong;
import lombok.extern.slf4j.Slf4j;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisServer;

/**
 * Whichever primary a factory reaches. Its client can stay connected to one that Sentinel has replaced, so where it has
 * Sentinels, they are the authority. Otherwise there is none to ask, and the client is taken at its word.
 */
@Slf4j
final class FactoryTopology extends OnePrimaryTopology {

    /** What the Sentinels publish is up to two seconds old already, which leaves little of the time that it is believed. */
    private static final long WITH_SENTINELS_NANOS = MILLISECONDS.toNanos(200);

    private final RedisConnectionFactory factory;
    private final SentinelLookup sentinel;
    private final SentinelHellos hellos;

    FactoryTopology(
            Scheduler scheduler,
            Connector connector,
            CommandBatcher.Factory batchers,
            RedisConnectionFactory factory,
            Policy policy) {
        super(scheduler, connector, batchers, List.of(PortableTransport.FACTORY));
        this.factory = factory;
        this.sentinel = new SentinelLookup(scheduler, factory);
        this.hellos = new SentinelHellos(scheduler, factory, policy);
    }

    @Override
    protected long namedSince(PrimaryConnection primary, OptionalLong openedAt) {
        SentinelLookup.Answer said = sentinel.ask(primary.identity.run(), openedAt.isPresent());
        RedisServer group = said.group();
        if (group == null) {
            return scheduler.now();
        }
        hellos.newest(group).ifPresent(newest -> leaveUnless(newest, said));
        SentinelHellos.Naming naming = hellos.majority(group, primary);
        leaveUnless(naming.primary(), said);
        return Math.min(said.askedAt(), naming.since());
    }

    private void leaveUnless(Address named, SentinelLookup.Answer said) {
        if (!named.equals(said.address())) {
            leave(said.run());
            throw new WrongServerException("Sentinel names " + named
                    + " as the primary, but the connection factory reaches " + said.address());
        }
    }

    @Override
    protected long routineNanos() {
        return sentinel.foundNoSentinel() ? super.routineNanos() : WITH_SENTINELS_NANOS;
    }

    @Override
    public void close() {
        super.close();
        hellos.close();
    }

    /**
     * Lettuce, and a Jedis connection that was in use at the switch, would stay on the old primary until Sentinel demotes
     * it some ten seconds later. The roll call on the new one would wait that long. So the server is asked to hang up. It
     * answers what came before, and the client sends the rest to the new primary.
     */
    private synchronized void leave(String run) {
        try (BorrowedConnection connection = new BorrowedConnection(factory, 0)) {
            if (connection.reaches(run)) {
                connection.hangUp();
            }
        } catch (RuntimeException e) {
            log.debug("Could not leave a primary that has been replaced", e);
        }
    }
}
