package io.github.redislock.benchmark.recovery;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.redislock.testkit.RedisServer;
import io.github.redislock.testkit.Relay;
import io.lettuce.core.internal.HostAndPort;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.MappingSocketAddressResolver;
import java.util.HashMap;
import java.util.Map;

/** A client that reaches every server through a relay. Once it is cut off, the others cannot tell it from a dead one. */
final class Absentee implements AutoCloseable {

    private final Map<Integer, Relay> relays = new HashMap<>();
    private final ClientResources resources;
    private final Fleet alone;

    Absentee(Fault fault) {
        fault.servers().forEach(server -> relays.put(server.port(), new Relay(server.port())));
        this.resources = ClientResources.builder()
                .socketAddressResolver(MappingSocketAddressResolver.create(this::detour))
                .build();
        this.alone = new Fleet(
                1,
                fault.configuration(),
                Fleet.connections().clientResources(resources).build(),
                Fleet.FOUNDER);
    }

    /** Makes sure that it is a member, as it may not be after the last time, and then cuts it off. */
    void vanish() {
        relays.values().forEach(Relay::heal);
        Fleet.takeNewLock(alone.clients().get(0));
        relays.values().forEach(Relay::refuse);
    }

    @Override
    public void close() {
        relays.values().forEach(Relay::heal);
        alone.close();
        resources.shutdown(0, 2, SECONDS).awaitUninterruptibly();
        relays.values().forEach(Relay::close);
    }

    private HostAndPort detour(HostAndPort server) {
        return HostAndPort.of(
                RedisServer.HOST, requireNonNull(relays.get(server.getPort())).port());
    }
}
