<doc id="k1" title="Novi most &amp; stara skela" url="https://www.glasnik.example/grad/most" date="2023-05-17" author="Ivana Marić">
<p sensitive="no">Gradonačelnica Ana Kovač otvorila je u srijedu novi pješački most preko Kupe, koji je Karlovac čekao gotovo dvadeset godina.</p>
<p sensitive="no">Stara skela ipak neće u muzej, nego će ljeti voziti turiste do kupališta na drugoj obali.</p>
</doc>
<doc id="k2" title="Savjet za &quot;početnike&quot;" url="https://forum.vrt.example/tema?id=7" crawl_date="2022-11-02" author="Zeleni">
<p sensitive="no">Rajčice sam ove godine posadio uz južni zid kuće i prvi put nisam imao nikakvih problema s plamenjačom.</p>
<p sensitive="yes">Susjed Brljak mi je rekao da zbog bolesti više ne može kopati, pa mu ja zalijevam vrt.</p>
</doc>
<doc id="k3" title="Prijepis" url="https://prijepis.example/1">
<p>Gradonačelnica Ana Kovač otvorila je u srijedu novi pješački most preko Kupe, koji je Karlovac čekao gotovo dvadeset godina.</p>
<p>Stara skela ipak neće u muzej, nego će ljeti voziti turiste do kupališta na drugoj obali.</p>
</doc>
<doc id="k4" title="Oglas" url="https://oglasi.example/klavir">
<p>Prodajem očuvan pianino iz ostavštine, redovito ugađan i bez ijedne ogrebotine, a prijevoz do vašeg stana mogu sam organizirati.</p>
<p>Uz njega poklanjam stolac od orahovine i punu kutiju starih nota za početnike i napredne učenike.</p>
</doc>
<doc id="k5" url="https://kratko.example/">
<p>Ovdje stoji samo nekoliko riječi.</p>
</doc>
<doc id="k6" title="Kiša na otoku" url="https://glasnik.example/vrijeme/kisa" date="2024-01-09">
<p>Nakon tri sušna mjeseca na Visu je napokon pala kiša, pa su se gustirne napunile do vrha, a maslinari odahnuli.</p>
<p>Ova stranica koristi kolačiće kako bi vam pružila bolje korisničko iskustvo. Nastavkom pregledavanja prihvaćate njihovu upotrebu.</p>
</doc>
