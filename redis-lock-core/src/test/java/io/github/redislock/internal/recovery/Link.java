package io.github.redislock.internal.recovery;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/** What the transport does for one shard: it connects, sends heartbeats, and carries commands under a clearance. */
final class Link {

    private static final long TIMEOUT = 1000;
    private static final long WINDOW = 250;

    /** A lock operation. It does nothing after {@code notAfter}, by the process's clock. */
    record Operation(int slot, long notAfter, Predicate<SimulatedServer> script) {}

    /** Bit n of {@code succeeded} is the result of operation n. */
    record Reply(long sentAt, long epoch, int succeeded) {}

    private record Reading<R>(SimulatedServer server, long takenAt, long time, R result) {}

    private static final class Connection {
        final SimulatedServer server;
        final int home;
        boolean dropsCommands;
        long lastArrival;
        long lastReply;

        Connection(SimulatedServer server, int home) {
            this.server = server;
            this.home = home;
        }
    }

    final PrimarySession session;
    final int shard;

    /** When the last heartbeat that the server answered was sent. */
    long heardAt;

    private final Simulation world;
    private final Timeline time;
    private final SimulatedProcess process;
    private final Referee.ClockReader reader = new Referee.ClockReader();

    private long address;
    private int slots;
    private long namedAt;
    private Connection connection;
    private boolean connected;
    private boolean retired;
    private boolean beating;
    private long wakeAt = Long.MAX_VALUE;
    private long quietUntil;

    Link(Simulation world, SimulatedProcess process, int shard, PrimarySession session) {
        this.world = world;
        this.time = world.time;
        this.process = process;
        this.shard = shard;
        this.session = session;
    }

    /** Returns the server that it is connected to, or null. */
    SimulatedServer server() {
        return connected ? connection.server : null;
    }

    void named(long askedAt, long namedAddress, int namedSlots) {
        boolean moved = namedAddress != address;
        address = namedAddress;
        slots = namedSlots;
        namedAt = askedAt;
        if (moved || (connection != null && connection.home != Masks.home(slots))) {
            disconnect();
            if (moved) {
                session.forgetNaming();
                quietUntil = 0;
            }
        } else if (connected) {
            session.named(askedAt, Masks.slots(slots));
        }
        wake(time.now);
    }

    void retire() {
        disconnect();
        retired = true;
        process.member.retire(session, time.now);
    }

    void leave() {
        if (connected) {
            int home = connection.home;
            send(
                    false,
                    server -> {
                        server.data[home].members.leave(process.member.name, server.data[home].record, server.time());
                        return true;
                    },
                    reading -> {},
                    () -> {});
        }
    }

    /** Sends one script. {@code call} names the roll call of a replay. The reply is null if it does not count. */
    void run(List<Operation> operations, long call, Consumer<Reply> done) {
        long sentAt = time.now;
        long epoch = session.clearance().epoch();
        int home = connection.home;
        long notAfter = sentAt + WINDOW;
        for (Operation operation : operations) {
            notAfter = Math.min(notAfter, operation.notAfter());
        }
        long deadline = session.serverTimeAt(notAfter);
        quietUntil = sentAt + WINDOW + 1;
        if (call != 0 && world.replayStall != 0) {
            connection.lastArrival = sentAt + world.replayStall;
            world.replayStall = 0;
        }
        send(
                true,
                server -> {
                    if (server.time() > deadline || refuses(server, home, epoch, call)) {
                        return null;
                    } else if (call != 0 && time.now > sentAt + TIMEOUT) {
                        world.referee.lateReplayRuns(server.data[home], call);
                    }
                    return execute(server, operations);
                },
                reading -> {
                    world.referee.clockRead(reader, reading.server(), sentAt, reading.takenAt(), reading.time());
                    boolean steady = session.readClock(sentAt, time.now, reading.time());
                    done.accept(steady && reading.result() != null ? new Reply(sentAt, epoch, reading.result()) : null);
                    if (!steady) {
                        wake(time.now);
                    }
                },
                () -> done.accept(null));
    }

    /** Sends the next heartbeat as soon as it is due. */
    void hurry() {
        wake(time.now);
    }

    private boolean refuses(SimulatedServer server, int home, long epoch, long call) {
        return !world.scripts.acceptsEpoch(server, home, epoch)
                || (call != 0 && !world.scenario.proxied() && !world.scripts.acceptsReplay(server, home, call));
    }

    private static Integer execute(SimulatedServer server, List<Operation> operations) {
        int succeeded = 0;
        for (int i = 0; i < operations.size(); i++) {
            if (!server.serves(operations.get(i).slot())) {
                return null;
            }
            succeeded |= operations.get(i).script().test(server) ? 1 << i : 0;
        }
        return succeeded;
    }

    private void wake(long at) {
        if (at < wakeAt) {
            wakeAt = at;
            process.at(at, () -> {
                if (wakeAt == at) {
                    wakeAt = Long.MAX_VALUE;
                    proceed();
                }
            });
        }
    }

    private void proceed() {
        if (retired || beating) {
            return;
        } else if (connection == null) {
            connect();
        } else if (connected) {
            long due = session.nextHeartbeatAt(process.period);
            if (time.now < due) {
                wake(due);
            } else {
                beat();
            }
        }
    }

    private void connect() {
        if (time.now < quietUntil) {
            wake(quietUntil);
            return;
        }
        long askedAt = time.now;
        connection = new Connection(world.deployment.at(address), Masks.home(slots));
        send(
                false,
                this::ageOf,
                reading -> {
                    time.tell(() -> process + " connects to " + reading.server() + ", home " + connection.home);
                    world.referee.clockRead(reader, reading.server(), askedAt, reading.takenAt(), reading.time());
                    connected = true;
                    process.connectedTo(reading.server());
                    session.connected(new ServerSnapshot(
                            reading.server().id,
                            connection.home,
                            reading.result(),
                            false,
                            askedAt,
                            time.now,
                            reading.time(),
                            time.now + Timeline.TIME_OF_DAY));
                    session.named(namedAt, Masks.slots(slots));
                    proceed();
                },
                () -> {});
    }

    private long ageOf(SimulatedServer server) {
        boolean tells =
                world.scenario.topology() == Scenario.Topology.SINGLE && !server.promoted && !server.id.isEmpty();
        return tells ? Math.max(0, (server.time() - server.startedAt) / 1000 * 1000) : 0;
    }

    private void beat() {
        Heartbeat sent = session.heartbeat(time.now, world.scenario.cluster());
        if (sent == null) {
            process.askIfWanted();
            return;
        }
        beating = true;
        int home = connection.home;
        send(
                false,
                server -> server.serves(home) ? world.heartbeat(process, server, home, sent) : null,
                reading -> heard(sent, reading),
                () -> {});
    }

    private void heard(Heartbeat sent, Reading<ServerState> reading) {
        beating = false;
        world.referee.clockRead(reader, reading.server(), sent.sentAt(), reading.takenAt(), reading.time());
        if (reading.result() == null) {
            session.ignored(sent, reading.time(), time.now);
        } else {
            heardAt = sent.sentAt();
            Replay replay = session.heard(sent, reading.result(), time.now);
            if (replay != null) {
                process.journal.replay(this, replay);
                process.takeElsewhere(this, replay);
            }
        }
        process.work(this);
        process.askIfWanted();
        wake(Math.max(session.nextHeartbeatAt(process.period), time.now + process.lag));
    }

    private void disconnect() {
        connection = null;
        connected = false;
        beating = false;
        session.disconnected();
    }

    /**
     * Lock commands keep their order among themselves, but heartbeats may overtake them. A hidden reconnect needs no
     * model of its own: the script is refused before it writes, which is what a stopped server does here.
     */
    private <R> void send(
            boolean ordered, Function<SimulatedServer, R> script, Consumer<Reading<R>> replied, Runnable failed) {
        Connection used = connection;
        long givesUpAt = time.now + TIMEOUT;
        long arrival = Math.max(time.now + world.delay(), ordered ? used.lastArrival : 0);
        used.lastArrival = ordered ? arrival : used.lastArrival;
        if (arrival >= givesUpAt) {
            fail(used, givesUpAt, failed);
        }
        time.at(arrival, () -> {
            SimulatedServer server = used.server;
            used.dropsCommands |= !process.reaches(shard);
            Reading<R> reading = server.running && !used.dropsCommands
                    ? new Reading<>(server, time.now, server.time(), script.apply(server))
                    : null;
            long back = Math.max(time.now + world.delay(), ordered ? used.lastReply : 0);
            used.lastReply = ordered ? back : used.lastReply;
            if (reading != null && back < givesUpAt) {
                process.at(back, () -> {
                    if (used == connection) {
                        replied.accept(reading);
                    } else {
                        failed.run();
                    }
                });
            } else if (arrival < givesUpAt) {
                fail(used, reading != null || used.dropsCommands ? givesUpAt : Math.min(back, givesUpAt), failed);
            }
        });
    }

    private void fail(Connection used, long at, Runnable failed) {
        process.at(at, () -> {
            if (used == connection) {
                disconnect();
                process.askSoon();
                wake(time.now + Timing.HURRY + process.lag);
            }
            failed.run();
        });
    }
}
