package io.github.redislock.internal.recovery;

import java.util.Set;

/** One application: it follows the authority, keeps a link to each primary, and uses locks at random. */
final class SimulatedProcess {

    /** The index in {@link #cutUntil} that follows the shards. */
    static final int AUTHORITY = Deployment.SHARDS;

    final Member member;
    final Journal journal;
    final long[] cutUntil = new long[AUTHORITY + 1];

    /** The usual time between heartbeats. */
    final long period;

    /** How long it takes to get round to anything. A slow process widens every race, and is cheap to simulate. */
    final long lag;

    boolean alive = true;
    long pausedUntil;

    private final Simulation world;
    private final Timeline time;
    private final Link[] links = new Link[Deployment.SHARDS];
    private final long askEvery;
    private final double appetite;
    private Deployment.View view;
    private SimulatedServer firstServer;
    private boolean asking;
    private long askedAt;
    private long askAt = Long.MAX_VALUE;

    SimulatedProcess(Simulation world, String name, boolean founder, Set<Rule> rules) {
        this.world = world;
        this.time = world.time;
        Scenario scenario = world.scenario;
        boolean raised = scenario.graces() == Scenario.Graces.ALL_RAISED || time.chance(0.5);
        this.member =
                new Member(name, raised ? scenario.longestGrace() : Timing.GRACE, scenario.fullGrace(), founder, rules);
        this.journal = new Journal(world, this);
        member.setUnattended(journal::holdsNamed);
        this.period = time.oneOf(100, 300, 500, 500, 500, 500, 500, 500);
        this.lag = scenario.gentle() || founder ? 0 : time.oneOf(0, 150, 400, 400, 700, 700);
        this.askEvery = scenario.gentle() ? 1000 : time.between(1000, 2000);
        this.appetite = time.oneOf(5, 15, 40) / 100.0;
        ask(time.now);
    }

    /** Runs an action at that time, or when the pause that it falls in has ended. */
    void at(long when, Runnable action) {
        time.at(when, () -> {
            if (alive && time.now < pausedUntil) {
                at(pausedUntil, action);
            } else if (alive) {
                action.run();
            }
        });
    }

    boolean reaches(int target) {
        return time.now >= cutUntil[target];
    }

    /** Returns the link to which it would send a command for this slot, or null. */
    Link linkFor(int slot) {
        return view == null ? null : links[view.ownerOf(slot)];
    }

    /** Tells whether it was ever connected to a server other than this one. */
    boolean hasMetAnotherThan(SimulatedServer server) {
        return firstServer != server;
    }

    void connectedTo(SimulatedServer server) {
        firstServer = firstServer == null ? server : firstServer;
    }

    /** As a client does that one Sentinel has told of a primary, rightly or wrongly. */
    void strayTo(SimulatedServer server) {
        if (links[0] != null) {
            links[0].named(Timing.NEVER, server.address, view.slots()[0]);
        }
    }

    void close() {
        member.close();
        alive = false;
        for (Link link : links) {
            if (link != null) {
                link.leave();
            }
        }
    }

    void askSoon() {
        ask(askedAt + Timing.HURRY + lag);
    }

    void askIfWanted() {
        for (Link link : links) {
            if (link != null && link.session.wantsTheAuthority(time.now)) {
                askSoon();
                return;
            }
        }
    }

    /** Renews, releases and takes locks in the slots of one primary. */
    void work(Link link) {
        journal.keepUp(link);
        boolean restless = time.chance(appetite);
        int chosen = restless ? time.between(0, world.scenario.keys() - 1) : -1;
        for (int key = 0; key < world.scenario.slots(); key++) {
            if (!Masks.has(view.slots()[link.shard], key)) {
                continue;
            }
            Lock own = journal.held(key);
            boolean mayTake = own == null && link.session.clearance().allowsGrant(key, time.now);
            if (mayTake && world.referee.isExposed(link.server(), key)) {
                // Chance alone would miss most of the moments at which a second holder can get in.
                journal.take(link, newLock(key, false));
            } else if (key == chosen && own != null) {
                change(link, own);
            } else if (key == chosen && mayTake && world.scenario.namedLocks() && time.chance(0.3)) {
                journal.releaseForAnother(link, key);
            } else if (key == chosen && mayTake) {
                journal.take(link, newLock(key, world.scenario.namedLocks() && time.chance(0.5)));
            }
        }
    }

    /** A lock that is taken at another primary now would be missing from the replay that has just begun. */
    void takeElsewhere(Link replaying, Replay replay) {
        replay.slots().stream().forEach(key -> {
            Link link = linkFor(key);
            if (link != replaying
                    && journal.held(key) == null
                    && link.session.clearance().allowsGrant(key, time.now)) {
                journal.take(link, newLock(key, false));
            }
        });
    }

    private void change(Link link, Lock own) {
        if (time.chance(0.4)) {
            journal.release(own);
            journal.keepUp(link);
        } else if (!own.named && !world.scenario.gentle() && time.chance(0.1)) {
            journal.shorten(own, 2000);
        }
    }

    private Lock newLock(int key, boolean named) {
        int length = world.scenario.gentle()
                ? time.oneOf(10_000, 60_000)
                : time.oneOf(2000, 5000, 10_000, 10_000, 60_000, 60_000);
        return new Lock(this, key, named, length, time.next());
    }

    private void ask(long when) {
        if (asking || when >= askAt) {
            return;
        }
        askAt = when;
        at(when, () -> {
            if (askAt == when && !asking) {
                askAt = Long.MAX_VALUE;
                askNow();
            }
        });
    }

    private void askNow() {
        asking = true;
        askedAt = time.now;
        Deployment.View answer = reaches(AUTHORITY) ? world.deployment.view : null;
        at(time.now + (answer == null ? 500 : world.delay()), () -> {
            asking = false;
            if (answer != null) {
                follow(answer);
            } else if (links[0] != null
                    && world.scenario.topology() == Scenario.Topology.SENTINEL
                    && time.chance(0.1)) {
                strayTo(time.oneOf(world.deployment.servers));
            }
            ask(askedAt + askEvery);
            askIfWanted();
        });
    }

    private void follow(Deployment.View answer) {
        for (int shard = 0; shard < links.length; shard++) {
            if (links[shard] == null && answer.slots()[shard] != 0) {
                Link earlier = linkFor(Masks.home(answer.slots()[shard]));
                links[shard] =
                        new Link(world, this, shard, member.addPrimary(earlier == null ? null : earlier.session));
            }
        }
        view = answer;
        for (int shard = 0; shard < links.length; shard++) {
            if (answer.slots()[shard] != 0) {
                links[shard].named(askedAt, answer.addresses()[shard], answer.slots()[shard]);
            } else if (links[shard] != null) {
                links[shard].retire();
                links[shard] = null;
            }
        }
    }

    @Override
    public String toString() {
        return member.name.substring(member.name.indexOf(' ') + 1);
    }
}
