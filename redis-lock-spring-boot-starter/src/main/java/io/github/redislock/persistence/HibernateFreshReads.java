package io.github.redislock.persistence;

import io.github.redislock.DataGuard;
import org.hibernate.event.spi.EventSource;

/** Puts the entities of a thread that has acquired a lock in doubt. {@link EntitiesInDoubt} says what follows. */
public final class HibernateFreshReads implements DataGuard {

    @Override
    public void lockAcquired() {
        for (EventSource session : Sessions.bound()) {
            SessionEvents.listenTo(session.getFactory());
            if (session.getPersistenceContextInternal().getNumberOfManagedEntities() > 0) {
                Sessions.track(session).doubtAll();
            }
        }
    }
}
