package io.github.redislock.persistence;

import io.github.redislock.LockListener;
import io.github.redislock.annotation.ArgumentRefresher;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.hibernate.event.spi.EventSource;
import org.jspecify.annotations.Nullable;

/** Brings the entities of a thread that has acquired a lock up to date. {@link SessionFreshness} has the rules. */
public final class HibernateFreshReads implements LockListener, ArgumentRefresher {

    @Override
    public Consumer<Outcome> waitStarted(String name) {
        return HibernateFreshReads::waitEnded;
    }

    @Override
    public void refresh(@Nullable Object[] arguments) {
        Sessions.tracked().forEach(session -> session.refreshArguments(arguments));
    }

    private static void waitEnded(Outcome outcome) {
        if (outcome == Outcome.ACQUIRED) {
            List<SessionFreshness> sessions = new ArrayList<>(1);
            for (EventSource session : Sessions.bound()) {
                if (session.getPersistenceContextInternal().getNumberOfManagedEntities() > 0) {
                    SessionEvents.listenTo(session.getFactory());
                    sessions.add(Sessions.track(session));
                }
            }
            // All are doubted before any is read, so that a failure here still leaves each write to be checked.
            sessions.forEach(SessionFreshness::doubtAll);
            sessions.forEach(SessionFreshness::refreshIfFew);
        }
    }
}
