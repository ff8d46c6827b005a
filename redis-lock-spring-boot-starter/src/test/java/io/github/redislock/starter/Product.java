package io.github.redislock.starter;

import jakarta.persistence.CascadeType;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** An entity with no version, and a collection of each kind. */
@Entity(name = "Product")
class Product {

    @Embeddable
    record Size(int width, int height) {}

    @Entity(name = "Review")
    static class Review {
        @Id
        long id;

        int stars;

        @ManyToOne(fetch = FetchType.LAZY)
        Product product;
    }

    @Id
    long id;

    private int sold;
    String label = "";
    Size dimensions = new Size(1, 1);
    Instant changed = Instant.ofEpochSecond(1, 123_456_789);

    @ElementCollection
    List<String> tags = new ArrayList<>();

    @OneToMany(mappedBy = "product", cascade = CascadeType.ALL)
    List<Review> reviews = new ArrayList<>();

    int sold() {
        return sold;
    }

    void sell() {
        sold++;
    }
}
