"""One sentence in each language, at about the shortest length that is judged."""

PARAGRAPHS = {
    "bg": "Вчера вечерта гледахме стар филм за едно малко момче, което живее край морето със своя дядо.",
    "mk": "Вчера навечер гледавме стар филм за едно мало момче кое живее покрај морето со својот дедо.",
    "ru": "Вчера вечером мы смотрели старый фильм о маленьком мальчике, который живёт у моря со своим дедом.",
    "uk": "Учора ввечері ми дивилися старий фільм про маленького хлопчика, який живе біля моря зі своїм дідом.",
    "hbs_cyr": "Синоћ смо гледали стари филм о једном малом дечаку који живи поред мора са својим дедом.",
    "hbs_lat": "Sinoć smo gledali stari film o jednom malom dječaku koji živi pokraj mora sa svojim djedom.",
    "sl": "Včeraj zvečer smo gledali star film o majhnem dečku, ki živi ob morju s svojim dedkom.",
    "sk": "Včera večer sme pozerali starý film o malom chlapcovi, ktorý žije pri mori so svojím dedkom.",
    "en": "Last night we watched an old film about a little boy who lives by the sea with his grandfather.",
    "de": "Gestern Abend haben wir einen alten Film über einen kleinen Jungen gesehen, der am Meer wohnt.",
    "it": "Ieri sera abbiamo visto un vecchio film su un bambino che vive vicino al mare con suo nonno.",
    "ca": "Ahir al vespre vam veure una pel·lícula antiga sobre un nen que viu a prop del mar amb el seu avi.",
    "es": "Anoche vimos una película antigua sobre un niño que vive cerca del mar con su abuelo y sus hermanos.",
}
CROATIAN = (
    "Prošloga tjedna u Zagrebu je održan susret gospodarstvenika na kojem se tijekom dva dana razgovaralo o uvjetima "
    "poslovanja. Tisuću tvrtki prijavilo se na natječaj koji će biti otvoren do kraja siječnja, rekao je predsjednik udruge."
)
SERBIAN = (
    "Prošle nedelje u Beogradu je održan sastanak privrednika na kome se tokom dva dana razgovaralo o uslovima "
    "poslovanja. Hiljadu preduzeća prijavilo se na konkurs koji će da bude otvoren do kraja januara, rekao je predsednik opštine."
)
