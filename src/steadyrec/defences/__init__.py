"""What goes in front of any recommender. Every detector is a defence too; those here accuse nobody."""
