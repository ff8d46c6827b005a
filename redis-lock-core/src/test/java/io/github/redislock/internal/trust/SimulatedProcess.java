package io.github.redislock.internal.trust;

import io.github.redislock.internal.trust.ServerTrust.Plain;
import io.github.redislock.internal.trust.ServerTrust.Step;
import io.github.redislock.internal.trust.ServerTrust.Verdict;
import io.github.redislock.internal.trust.ServerTrust.Write;
import io.github.redislock.internal.trust.SimulatedServer.Data;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An application that competes for the lock, and uses a {@link ServerTrust} as the real connections do. */
final class SimulatedProcess {

    private static final long LEASE = Simulation.TIMING.grace();
    private static final long VALID = LEASE * 49 / 50;
    private static final long TIMEOUT = 500;

    /** A script that arrives later than this after it was sent does nothing. */
    private static final long SCRIPT_WINDOW = 250;

    private record Connection(SimulatedServer server, int run, long number) {}

    /** {@code acks} is negative if the script refused to run at all. */
    private record Answer(long serverTime, boolean ours, int acks) {}

    final int node;
    private final Simulation world;
    private final ServerTrust trust;

    long pausedUntil;

    /** Its heartbeat is late until then, as on a timer thread that has too much to do. */
    long distractedUntil;

    long validUntil;
    boolean dead;

    private @Nullable SimulatedServer named;
    private long namedAt;
    private @Nullable SimulatedServer accepted;
    private @Nullable Connection connection;
    private @Nullable Witness witness;
    private @Nullable Runnable awaitingVerdict;
    private boolean ready;
    private boolean looking;
    private boolean locking;
    private boolean asking;
    private String owner = "";
    private long confirmedAt;
    private long renewAt;
    private long releaseAt;

    SimulatedProcess(Simulation world, int node) {
        this.world = world;
        this.node = node;
        this.trust = new ServerTrust(Simulation.TIMING, world.rules);
    }

    void tick() {
        long now = world.now;
        if (dead || now < pausedUntil) {
            return;
        }
        if (!asking && (!ready || trust.wantsTheAuthority(now) || world.random.nextInt(40) == 0)) {
            askTheAuthority();
        }
        if (connection == null && named != null) {
            // Only a process that hears from the leader of a failover knows of it before the authority as a whole.
            connect(world.lastPromoted != null && world.random.nextBoolean() ? world.lastPromoted : named);
        } else if (ready) {
            if (!looking && now >= Math.max(distractedUntil, trust.nextLookAt())) {
                look();
            }
            useTheLock(now);
        }
    }

    private void askTheAuthority() {
        long askedAt = world.now;
        asking = true;
        exchange(Simulation.AUTHORITY, () -> world.named, () -> asking = false, primary -> {
            asking = false;
            if (connection != null && primary != connection.server()) {
                disconnect();
            }
            named = primary;
            namedAt = askedAt;
            if (primary == accepted) {
                trust.named(askedAt, true);
                judgeAgain();
            }
        });
    }

    private void connect(SimulatedServer server) {
        long askedAt = world.now;
        connection = new Connection(server, server.run, ++world.names);
        Connection attempt = connection;
        exchange(server.number, () -> server.alive, () -> drop(attempt), listening -> {
            if (listening && attempt.equals(connection)) {
                examine();
                return;
            } else if (!listening && server == accepted) {
                trust.refusedToConnect(askedAt, world.now);
            }
            drop(attempt);
        });
    }

    private void examine() {
        SimulatedServer server = connection.server();
        long askedAt = world.now;
        boolean sighted = !world.deniesInfo;
        Supplier<Survey.SurveyBuilder> survey = () -> Survey.builder()
                .look(server.look(askedAt))
                .server(sighted ? server.id() : "")
                .age(sighted ? Math.max(0, world.now - server.startedAt - world.random.nextInt(1000)) : 0)
                .history(sighted ? server.history : "")
                .formerHistory(sighted ? server.formerHistory : "")
                .marked(server.data.witness() != null
                        && server.markers.contains(server.data.witness().epoch()))
                .hasLedger(!server.data.ledgerEpochs().isEmpty())
                .evictions(sighted ? server.evictions : 0)
                .listedReplicas(world.servers.size() - 1)
                .canWait(sighted)
                .vouched(server == named && namedAt >= askedAt - Simulation.TIMING.heartbeat());
        call(survey, found -> {
            Survey complete = found.look(answered(found.build().look()))
                    .wallTime(world.now)
                    .build();
            Step step = trust.examine(complete, "e" + ++world.names);
            if (step instanceof Write write) {
                call(() -> establish(server, complete, write.witness()), done -> examine());
            } else if (step == Plain.PROCEED) {
                witness = complete.look().witness();
                accepted = server;
                ready = true;
                renewAt = 0;
                if (server == named) {
                    trust.named(namedAt, true);
                }
            } else {
                disconnect();
            }
        });
    }

    private static boolean establish(SimulatedServer server, Survey survey, Witness next) {
        Data data = server.data;
        server.markers.add(next.epoch());
        if (server.time() <= survey.look().serverTime() + 500
                && Objects.equals(data.witness(), survey.look().witness())
                && data.ledgerEpochs().isEmpty() != survey.hasLedger()) {
            List<String> stamps = Stream.concat(data.ledgerEpochs().stream(), Stream.of(next.epoch()))
                    .toList();
            server.write(data.withWitness(next).withLedgerEpochs(next.ledger() ? stamps : data.ledgerEpochs()));
        }
        return true;
    }

    private void look() {
        SimulatedServer server = connection.server();
        long askedAt = world.now;
        looking = true;
        Witness epoch = witness;
        call(() -> hasScripts(server, epoch) ? server.look(askedAt) : null, look -> {
            looking = false;
            Step step = trust.observe(answered(look));
            if (step instanceof Write write) {
                call(
                        () -> hasScripts(server, write.witness())
                                        && Objects.equals(server.data.witness(), look.witness())
                                ? server.write(server.data.withWitness(write.witness()))
                                : 0,
                        acks -> {});
            } else if (step == Plain.RECONNECT) {
                disconnect();
            }
            judgeAgain();
        });
    }

    private void useTheLock(long now) {
        SimulatedServer server = connection.server();
        String mine = owner;
        if (locking) {
            return;
        } else if (now >= validUntil) {
            if (trust.graceLeft(now) == 0) {
                owner = "o" + ++world.names;
                releaseAt = now + world.random.nextInt(6000);
                secure(true, true);
            }
        } else if (now >= releaseAt) {
            validUntil = 0;
            call(() -> server.data.owner().equals(mine) ? server.write(server.data.withExpiresAt(0)) : 0, acks -> {});
        } else if (now >= renewAt) {
            ServerTrust.Gap gap = trust.gap(now);
            secure(false, gap != null && confirmedAt < gap.to());
        }
    }

    /** Takes or renews the lock. */
    private void secure(boolean take, boolean ifFree) {
        SimulatedServer server = connection.server();
        long sentAt = world.now;
        long deadline = trust.serverTimeAt(sentAt + SCRIPT_WINDOW);
        int wanted = trust.acksWanted();
        String mine = owner;
        Witness epoch = witness;
        locking = true;
        Supplier<Answer> script = () -> {
            Data data = server.data;
            if (!hasScripts(server, epoch)
                    || (epoch.ledger() && !data.ledgerEpochs().contains(epoch.epoch()))) {
                return new Answer(0, false, -1);
            } else if (server.time() > deadline) {
                return new Answer(server.time(), true, Integer.MIN_VALUE);
            }
            boolean ours = data.expiresAt() > server.time() ? data.owner().equals(mine) : ifFree;
            int acks = ours ? server.write(data.withOwner(mine).withExpiresAt(server.time() + LEASE)) : 0;
            return new Answer(server.time(), ours, wanted == 0 ? 0 : acks);
        };
        call(script, answer -> {
            long answeredAt = world.now;
            if (answer.acks() == -1 || !trust.readClock(sentAt, answeredAt, answer.serverTime())) {
                disconnect();
            } else if (answer.acks() < 0 || !answer.ours()) {
                validUntil = answer.ours() ? validUntil : 0;
                locking = false;
            } else {
                awaitingVerdict = () -> judge(take, sentAt, answeredAt, answer.acks());
                judgeAgain();
            }
        });
    }

    private static boolean hasScripts(SimulatedServer server, Witness witness) {
        return witness.server().isEmpty()
                ? server.markers.contains(witness.epoch())
                : witness.server().equals(server.id());
    }

    private void judge(boolean take, long sentAt, long answeredAt, int acks) {
        Verdict verdict = trust.judge(answeredAt, acks);
        if (verdict == Verdict.CONFIRMED && world.now < (take ? sentAt + VALID : validUntil)) {
            validUntil = sentAt + VALID;
            renewAt = sentAt + LEASE / 3;
            confirmedAt = world.now;
            world.leaseCounted(this, take);
        } else if (verdict != Verdict.CONFIRMED && verdict != Verdict.UNCONFIRMED) {
            return;
        }
        awaitingVerdict = null;
        locking = false;
    }

    private void judgeAgain() {
        if (awaitingVerdict != null) {
            awaitingVerdict.run();
        }
    }

    private Look answered(Look look) {
        return new Look(
                look.askedAt(),
                world.now,
                look.serverTime(),
                look.witness(),
                look.eviction(),
                look.offset(),
                look.replicas());
    }

    /** Runs a command on the current connection. Its reply is ignored if that has been given up meanwhile. */
    private <T> void call(Supplier<T> command, Consumer<T> reply) {
        Connection used = connection;
        SimulatedServer server = used.server();
        Supplier<T> guarded =
                () -> server.isPrimary() && (world.proxied || server.run == used.run()) ? command.get() : null;
        exchange(server.number, guarded, () -> drop(used), result -> {
            if (result == null) {
                drop(used);
            } else if (used.equals(connection)) {
                reply.accept(result);
            }
        });
    }

    private <T> void exchange(int peer, Supplier<T> command, Runnable timedOut, Consumer<T> reply) {
        world.after(world.latency(), () -> {
            boolean arrived = world.connected(node, peer);
            T result = arrived ? command.get() : null;
            world.after(world.latency(), () -> {
                if (arrived && world.connected(node, peer)) {
                    whenRunning(() -> reply.accept(result));
                } else {
                    world.after(TIMEOUT, () -> whenRunning(timedOut));
                }
            });
        });
    }

    private void whenRunning(Runnable event) {
        if (world.now < pausedUntil) {
            world.after(pausedUntil - world.now, () -> whenRunning(event));
        } else if (!dead) {
            event.run();
        }
    }

    private void drop(Connection broken) {
        if (broken.equals(connection)) {
            disconnect();
        }
    }

    private void disconnect() {
        connection = null;
        awaitingVerdict = null;
        ready = false;
        looking = false;
        locking = false;
    }
}
