package io.github.redislock.starter;

import jakarta.persistence.AttributeConverter;
import jakarta.persistence.Cacheable;
import jakarta.persistence.CascadeType;
import jakarta.persistence.Column;
import jakarta.persistence.Convert;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.IdClass;
import jakarta.persistence.Inheritance;
import jakarta.persistence.InheritanceType;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.Lob;
import jakarta.persistence.ManyToMany;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.OneToOne;
import jakarta.persistence.OrderColumn;
import jakarta.persistence.PostLoad;
import jakarta.persistence.SecondaryTable;
import jakarta.persistence.Transient;
import jakarta.persistence.Version;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.hibernate.annotations.Cache;
import org.hibernate.annotations.CacheConcurrencyStrategy;
import org.hibernate.annotations.ColumnDefault;
import org.hibernate.annotations.DynamicInsert;
import org.hibernate.annotations.DynamicUpdate;
import org.hibernate.annotations.Filter;
import org.hibernate.annotations.FilterDef;
import org.hibernate.annotations.Formula;
import org.hibernate.annotations.JdbcTypeCode;
import org.hibernate.annotations.OptimisticLock;
import org.hibernate.annotations.SQLRestriction;
import org.hibernate.annotations.UpdateTimestamp;
import org.hibernate.envers.Audited;
import org.hibernate.type.SqlTypes;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.Pageable;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Query;

/** Entities as applications commonly map them. None has a version unless its name says so. */
final class Mappings {

    static final List<Class<?>> ALL = List.of(
            Account.class,
            Branch.class,
            Entry.class,
            Card.class,
            Stop.class,
            Profile.class,
            Versioned.class,
            Dynamic.class,
            Animal.class,
            Dog.class,
            Historic.class,
            Cached.class,
            Hideable.class,
            Document.class,
            Tableless.class,
            Stamped.class,
            Unversioned.class,
            Task.class,
            Playlist.class,
            Track.class,
            Pair.class);

    private Mappings() {}

    interface Accounts extends JpaRepository<Account, Long> {
        Optional<Account> findByHolder(String holder);

        @Query("select a from Account a where a.id = ?1")
        Page<Account> page(long id, Pageable page);

        @Query(value = "select * from Account where id = ?1", nativeQuery = true)
        Account bySql(long id);

        @Query("select a, a.holder from Account a")
        List<Object[]> withHolders();
    }

    @Entity(name = "Account")
    @FilterDef(name = "large")
    static class Account {
        @Id
        long id;

        String holder = "new";
        int visits;

        @Column(precision = 10, scale = 2)
        BigDecimal balance = BigDecimal.ZERO;

        @Column(precision = 10)
        BigDecimal points = BigDecimal.ZERO;

        @Column(columnDefinition = "numeric")
        BigDecimal unbounded = new BigDecimal("0.40");

        @Column(columnDefinition = "char(8)")
        String code = "";

        @Column(columnDefinition = "timestamp(3) with time zone")
        Instant touched = Instant.EPOCH;

        Address address = new Address();
        Limits limits = new Limits(0, 0);

        @ManyToOne(fetch = FetchType.LAZY)
        Branch branch;

        @OneToOne(cascade = CascadeType.ALL, orphanRemoval = true)
        Profile profile;

        @Transient
        int visitsWhenLoaded;

        @ElementCollection
        List<String> tags = new ArrayList<>();

        @ElementCollection
        Set<String> labels = new HashSet<>();

        @ElementCollection
        Map<String, Integer> counters = new HashMap<>();

        @ElementCollection
        @OrderColumn
        List<BigDecimal> steps = new ArrayList<>();

        @ManyToMany
        List<Branch> visited = new ArrayList<>();

        @OneToMany(mappedBy = "account", cascade = CascadeType.ALL, orphanRemoval = true)
        List<Entry> entries = new ArrayList<>();

        @OneToMany(cascade = CascadeType.ALL)
        @JoinColumn(name = "account_id")
        @Filter(name = "large", condition = "credit > 100")
        List<Card> cards = new ArrayList<>();

        @OneToMany(cascade = CascadeType.ALL)
        @JoinColumn(name = "account_id", nullable = false)
        @OrderColumn
        List<Stop> route = new ArrayList<>();

        @PostLoad
        void loaded() {
            visitsWhenLoaded = visits;
        }

        int visit() {
            return ++visits;
        }
    }

    @Embeddable
    static class Address {
        String city = "Leeds";
        int moves;

        @ElementCollection
        List<String> lines = new ArrayList<>();
    }

    @Embeddable
    record Limits(int daily, int weekly) {}

    /** It has no {@code equals}. */
    static class Notes {
        static class AsText implements AttributeConverter<Notes, String> {
            @Override
            public String convertToDatabaseColumn(Notes notes) {
                return notes.text;
            }

            @Override
            public Notes convertToEntityAttribute(String text) {
                return new Notes(text);
            }
        }

        String text;

        Notes(String text) {
            this.text = text;
        }
    }

    @Entity(name = "Branch")
    static class Branch {
        @Id
        long id;

        long id() {
            return id;
        }
    }

    @Entity(name = "Entry")
    static class Entry {
        @Id
        long id;

        int amount;

        @ManyToOne
        Account account;
    }

    @Entity(name = "Card")
    static class Card {
        @Id
        @GeneratedValue(strategy = GenerationType.IDENTITY)
        Long id;

        int credit;
    }

    @Entity(name = "Stop")
    static class Stop {
        @Id
        @GeneratedValue(strategy = GenerationType.IDENTITY)
        Long id;
    }

    @Entity(name = "Profile")
    static class Profile {
        @Id
        long id;

        int views;
    }

    @Entity(name = "Versioned")
    static class Versioned {
        @Id
        long id;

        @Version
        int version;

        int n;
    }

    @Entity(name = "Dynamic")
    @DynamicUpdate
    static class Dynamic {
        @Id
        long id;

        int n;
        int other;
    }

    @Entity(name = "Animal")
    @Inheritance(strategy = InheritanceType.JOINED)
    static class Animal {
        @Id
        long id;

        int meals;
    }

    @Entity(name = "Dog")
    static class Dog extends Animal {
        int walks;
    }

    @Entity(name = "Historic")
    @Audited
    static class Historic {
        @Id
        long id;

        int n;
    }

    @Entity(name = "Cached")
    @Cacheable
    @Cache(usage = CacheConcurrencyStrategy.READ_WRITE, region = "cached")
    static class Cached {
        @Id
        long id;

        int n;
    }

    @Entity(name = "Hideable")
    @SQLRestriction("not hidden")
    static class Hideable {
        @Id
        long id;

        boolean hidden;
        int n;
    }

    @Entity(name = "Document")
    static class Document {
        /** It has no {@code equals}. */
        static class Body {
            public int n;
        }

        @Id
        long id;

        @JdbcTypeCode(SqlTypes.JSON)
        Body body = new Body();

        @Convert(converter = Notes.AsText.class)
        Notes notes = new Notes("");
    }

    @Entity(name = "Stamped")
    @SecondaryTable(name = "Stamped_more")
    static class Stamped {
        @Id
        long id;

        int n;

        @UpdateTimestamp
        Instant changed;

        @Column(table = "Stamped_more")
        int other;
    }

    /** Its version does not cover its number. */
    @Entity(name = "Unversioned")
    static class Unversioned {
        @Id
        long id;

        @Version
        int version;

        @OptimisticLock(excluded = true)
        int n;

        @ElementCollection
        Set<String> labels = new HashSet<>();
    }

    @Entity(name = "Task")
    @DynamicInsert
    @DynamicUpdate
    static class Task {
        @Id
        long id;

        int n;
        String claimedBy;

        @ColumnDefault("'new'")
        String state;

        @Column(precision = 19, scale = 8)
        BigDecimal coins;

        Double weight;

        @Lob
        String story;

        @Formula("(select count(*) from Branch)")
        int branches;
    }

    @Entity(name = "Playlist")
    static class Playlist {
        @Id
        long id;

        @OneToMany(mappedBy = "playlist", cascade = CascadeType.ALL)
        @OrderColumn
        List<Track> tracks = new ArrayList<>();

        @ElementCollection
        @OrderColumn
        int[] plays = {};

        @ElementCollection
        List<Place> places = new ArrayList<>();

        void addTrack() {
            Track track = new Track();
            track.playlist = this;
            tracks.add(track);
        }
    }

    @Embeddable
    static class Place {
        String name;
    }

    @Entity(name = "Track")
    static class Track {
        @Id
        @GeneratedValue(strategy = GenerationType.IDENTITY)
        Long id;

        @ManyToOne
        Playlist playlist;
    }

    @Entity(name = "Pair")
    @IdClass(Pair.Key.class)
    static class Pair {
        record Key(long one, long two) implements Serializable {}

        @Id
        long one;

        @Id
        long two;

        int n;
    }

    /** Only ever the result of native SQL. */
    @Entity(name = "Tableless")
    static class Tableless {
        @Id
        long id;
    }

    /** In a second persistence unit. */
    @Entity(name = "Remote")
    static class Remote {
        @Id
        long id;

        int n;
    }
}
